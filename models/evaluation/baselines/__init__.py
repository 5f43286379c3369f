"""The papers' other models and strategies, for evaluation only. The names here are quick to import."""

BASELINE_NAMES: tuple[str, ...] = (
    "dm-baseline",
    "mp",
    "bc",
    "am",
    "am-item",
    "am-gaussian",
    "fmm",
    "pd",
    "pcc",
    "vs",
    "bias",
)
