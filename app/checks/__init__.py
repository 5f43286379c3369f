"""The checks before launch and after it: what is wrong, with examples and the remedy."""
