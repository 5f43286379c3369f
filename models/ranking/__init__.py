"""The pipeline that makes every list. Start at `pipeline.py`."""
