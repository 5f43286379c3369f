"""What is trending: a list made from the newest events, which each server keeps in memory."""
