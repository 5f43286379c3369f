"""What answers and picks, noes included, say about a user's other likes."""
