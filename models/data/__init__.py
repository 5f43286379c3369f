"""What training and ranking read: interactions, the dataset, the query, the scale and the catalogue."""
