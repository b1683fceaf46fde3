"""The frontier of a cluster, in Redis. The logic is in `lua/`, and runs as one script."""
