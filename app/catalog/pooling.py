"""How a model's vectors of tokens become one of the text, as Sentence Transformers' files declare it."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from models.compute.arrays import Floats

MEAN = ("mean",)

# Each takes [token, dimension].
_MODES: dict[str, Callable[[Floats], Any]] = {
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.mean(axis=0),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(axis=0) / np.sqrt(len(tokens)),
    "weightedmean": lambda tokens: np.average(tokens, axis=0, weights=np.arange(1, len(tokens) + 1)),
    "lasttoken": lambda tokens: tokens[-1],
}
# Most models have a flag for each mode instead of a list. They are in the same order.
_FLAGS = (
    "cls_token",
    "max_tokens",
    "mean_tokens",
    "mean_sqrt_len_tokens",
    "weightedmean_tokens",
    "lasttoken",
)


def declared_modes(file: Path | None) -> tuple[str, ...]:
    config = json.loads(file.read_bytes()) if file else {}
    flagged = [mode for mode, flag in zip(_MODES, _FLAGS, strict=True) if config.get(f"pooling_mode_{flag}")]
    named = config.get("pooling_mode") or flagged or MEAN
    modes = (named,) if isinstance(named, str) else tuple(named)
    if unknown := [each for each in modes if each not in _MODES]:
        raise ValueError(f"its pooling, {unknown[0]!r}, is not known")
    return modes


def pool(tokens: Floats, modes: Sequence[str]) -> Floats:
    return np.concatenate([_MODES[each](tokens) for each in modes], dtype=np.float32)
