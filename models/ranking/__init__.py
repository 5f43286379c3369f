"""The pipeline that makes every list, and onboarding, which asks through it. Start at `pipeline.py`."""
