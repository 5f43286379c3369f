"""What the people of each comparison did after their first list, through a list or not."""
