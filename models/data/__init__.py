"""Ratings, ids, the rating scale, and what is known of one user."""
