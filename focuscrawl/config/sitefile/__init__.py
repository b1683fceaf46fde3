"""Reads site files, in TOML or XML."""
