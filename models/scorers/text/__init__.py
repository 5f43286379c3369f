"""Matching a search's text: analysis → index → the forms of its words → spelling → relevance.

It reads the live catalogue and is never trained, so it is no part of a stored version.
"""
