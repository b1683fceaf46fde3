"""Child processes that parse pages, so that the event loop never does."""
