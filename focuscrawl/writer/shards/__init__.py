"""What the writer of one shard does because there are others: messages, and a share of budgets."""
