"""Scores links before they are fetched: a first guess, and a model that learns."""
