"""Backing up everything to one file, and restoring it into either database."""
