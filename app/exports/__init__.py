"""The database into files that an import reads back."""
