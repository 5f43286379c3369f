"""The scorers that read a history of events. Their features are the inputs of the ranker's network."""
