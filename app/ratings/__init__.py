"""Stored ratings and their scale."""
