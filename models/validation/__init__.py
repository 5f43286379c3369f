"""Validation on held-out training users, which fits a version's ranker and measures the version."""
