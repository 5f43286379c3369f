"""The items that can be asked about."""
