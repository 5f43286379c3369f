"""The `foretaste` command."""
