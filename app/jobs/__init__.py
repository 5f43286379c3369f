"""Long work, kept as rows that workers claim under a lease."""
