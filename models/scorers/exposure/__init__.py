"""The exposure model: which items a user has come across, learned from who rated what."""
