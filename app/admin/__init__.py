"""What the admin sees and does: the overview, figures, metrics, and all routes under /v1/admin."""
