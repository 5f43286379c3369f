"""Active learning: choosing which items to ask about. The strategies' names here are quick to import."""

from typing import Literal, get_args

Strategy = Literal["bayesian", "bayesian-plain", "prediction-error", "popular", "random"]
STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)
