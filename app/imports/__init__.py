"""Files into the database: read as text, check, stage, then merge."""
