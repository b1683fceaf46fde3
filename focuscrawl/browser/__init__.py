"""Dynamic pages, in a Chromium that has no network of its own. Needs the `browser` extra."""
