"""Site files at work: records and links from a page, by rules that a user wrote. No I/O."""
