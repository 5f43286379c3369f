"""The service: HTTP API, commands and storage. No name in here is public."""
