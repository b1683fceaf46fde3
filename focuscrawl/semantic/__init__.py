"""The `semantic` extra: what words mean, by vectors made once from an embedding model."""
