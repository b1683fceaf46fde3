"""Reads where a page's inline scripts lead, with no browser."""
