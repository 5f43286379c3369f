"""Stored questionnaires, and the tokens with which a browser answers them."""
