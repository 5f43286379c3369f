"""The papers' other models and strategies, for evaluation only. The names are light to import."""

BASELINE_NAMES: tuple[str, ...] = ("bias",)
