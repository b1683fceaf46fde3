"""Tells a webhook or a command of the pages that are new, changed or removed."""
