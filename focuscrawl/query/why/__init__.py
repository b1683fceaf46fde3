"""Explains what became of one URL."""
