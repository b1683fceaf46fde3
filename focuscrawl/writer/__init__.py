"""The one writer of a crawl folder. `steps.py` lists what it does with each fetch."""
