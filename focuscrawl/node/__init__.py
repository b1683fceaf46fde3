"""One running process: its backend, its analysers and its place in a cluster."""
