"""Keeps the collection fresh: when pages are due, and what a recrawl fetches."""
