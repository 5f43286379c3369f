"""The routes under /v1/admin, the metrics and the health checks."""
