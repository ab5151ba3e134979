"""What a utility accounts for: a period's energy, its cost and its greenhouse gases."""
