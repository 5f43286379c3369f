"""What is learned from the order of events: item-to-item tables, and what each kind of event is worth."""
