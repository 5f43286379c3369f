"""The rating models: the decoupled model, its continuous relative, their averaging and shrinkage."""
