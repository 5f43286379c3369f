"""The model version and the catalogue that each process holds in memory, and the lists made from them."""
