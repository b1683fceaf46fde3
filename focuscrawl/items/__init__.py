"""What a response becomes: a `PageItem` with its links, or an outcome with no page."""
