"""The routes that search: a shopper's, and the owner's through the whole catalogue."""
