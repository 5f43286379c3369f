"""A trained version: what it can be asked, and how it is stored."""
