"""Metrics and logs. Neither ever holds a key, a token, a user's id or a rating."""
