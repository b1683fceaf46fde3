"""The `semantic` extra: what anchors and pages mean, by sentence embeddings."""
