"""Who may do what: roles, keys, tokens, and the guard that checks them."""
