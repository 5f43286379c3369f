"""Whether a user loves one category far more than others do."""
