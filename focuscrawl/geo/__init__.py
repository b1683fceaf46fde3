"""Finds map services in links, and reads their layers. Nothing here fetches anything."""
