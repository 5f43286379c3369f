"""The audiences that jobs have found. Finding one is an export."""
