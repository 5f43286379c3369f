"""Measuring models on a ratings file or on the stored ratings."""
