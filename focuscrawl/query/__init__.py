"""Reads a crawl folder and changes none of its pages: status, why, export and search."""
