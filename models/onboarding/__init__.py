"""Choosing what to ask. This module names the strategies and is light to import."""

from typing import Literal, get_args

Strategy = Literal["bayesian", "bayesian-plain", "prediction-error", "popular", "random"]
STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)
