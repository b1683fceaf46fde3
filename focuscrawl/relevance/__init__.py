"""Scores pages and links against the topics."""
