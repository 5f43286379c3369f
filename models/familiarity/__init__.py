"""Who knows what. People rate what they have come across, and that says much that the ratings do not."""
