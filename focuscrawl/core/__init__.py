"""The types, reason codes and protocols that every other package shares."""
