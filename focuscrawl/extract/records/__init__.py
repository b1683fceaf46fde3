"""Applies site files' rules to pages, and learns such rules from samples."""
