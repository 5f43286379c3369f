"""What is trending: the list that comes of a server's windows of the newest events."""
