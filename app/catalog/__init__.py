"""The catalogue: the items that can be recommended and asked about."""
