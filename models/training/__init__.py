"""From a dataset to a version: split, examples, fit, measure. Start at `trainer.py`."""
