"""Training a model version on the stored ratings, storing it and activating it."""
