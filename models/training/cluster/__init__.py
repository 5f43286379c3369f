"""Training across the workers of a Dask cluster. Only imported when one is configured."""
