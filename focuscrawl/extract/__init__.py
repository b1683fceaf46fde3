"""Turns the bytes of a download into a page and its records. `analyze.py` is the way in."""
