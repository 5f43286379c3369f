"""What is trending: each server's window of the newest events, and the list that comes of it."""
