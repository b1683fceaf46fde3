"""Reads PDF, Office and plain text files."""
