"""The model version and the catalogue that each process holds in memory, and the way to ask them."""
