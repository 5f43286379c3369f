"""Streams of events that other services send."""
