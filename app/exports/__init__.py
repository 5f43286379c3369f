"""Exporting the database to files that an import reads back."""
