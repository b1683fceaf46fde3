"""Reads what users write: options, topic files, site files and seed lists."""
