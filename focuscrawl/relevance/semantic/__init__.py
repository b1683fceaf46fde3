"""Word vectors from a sentence-transformers model, for `--semantic`."""
