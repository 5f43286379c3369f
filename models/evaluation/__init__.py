"""Measuring models on users that they were not trained on."""
