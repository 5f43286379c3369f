"""What is learned from purchases: when an item is bought again, and what goes into a basket with it."""
