"""The frontier of a cluster, in Redis."""
