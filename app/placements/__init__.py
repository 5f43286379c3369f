"""Named lists, the record of what they served, and the experiments between their variants."""
