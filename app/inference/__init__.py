"""Answers from the model and catalogue that each process holds in memory."""
