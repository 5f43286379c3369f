"""From stored ratings to a stored, active model version."""
