"""Reads a web page: text, links, media and metadata. `webpage.py` is the way in."""
