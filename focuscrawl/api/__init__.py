"""The Python library. `focuscrawl/__init__.py` gives its names to users."""
