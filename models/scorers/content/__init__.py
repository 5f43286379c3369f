"""Items' texts as vectors, by which a new item finds its place among the trained ones."""
