"""Item-to-item similarity, learned from who rated what."""
