"""Finds seeds by asking the search engines that a user names."""
