"""What users write: options, topic files and seed lists."""
