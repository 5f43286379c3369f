"""The options of a training run. This module is quick to import."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from models.compute.errors import ModelError

ModelName = Literal["dm", "dm-paper", "dm-continuous", "auto"]
# Those that search has a stemmer for.
Language = Literal[
    "arabic", "danish", "dutch", "english", "finnish", "french", "german", "greek", "hungarian", "italian",
    "norwegian", "portuguese", "romanian", "russian", "spanish", "swedish", "tamil", "turkish", "none",
]  # fmt: skip
MODEL_NAMES: tuple[str, ...] = get_args(ModelName)
SIZE_LIMITS = {
    "item_classes": (1, 64),
    "tastes": (1, 64),
    "factors": (1, 62),
    "styles": (1, 16),
    "restarts": (1, 16),
}
_ONLY_FOR = {"item_classes": ("dm", "dm-paper"), "tastes": ("dm", "dm-paper"), "factors": ("dm-continuous",)}
LARGEST_SEED = 2**32 - 1


@dataclass(frozen=True)
class TrainingOptions:
    """A size left as None takes the model's own default."""

    model: ModelName = "dm"
    seed: int = 0
    item_classes: int | None = None
    tastes: int | None = None
    styles: int | None = None
    restarts: int | None = None
    factors: int | None = None

    def __post_init__(self) -> None:
        if self.model not in MODEL_NAMES:
            raise ModelError(f"There is no model {self.model!r}. Choose one of {', '.join(MODEL_NAMES)}.")
        for name, (low, high) in (SIZE_LIMITS | {"seed": (0, LARGEST_SEED)}).items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise ModelError(f"{name} is {value}, but must be from {low} to {high}.")
            if value is not None and self.model not in ("auto", *_ONLY_FOR.get(name, MODEL_NAMES)):
                raise ModelError(
                    f"{self.model} has no {name}; only {' and '.join(_ONLY_FOR[name])} can take it."
                )

    @property
    def sizes(self) -> dict[str, int]:
        """The sizes that were chosen."""
        return {name: value for name in SIZE_LIMITS if (value := getattr(self, name)) is not None}

    def sizes_for(self, model: ModelName) -> dict[str, int]:
        """Return the chosen sizes that apply to this model."""
        return {name: size for name, size in self.sizes.items() if model in _ONLY_FOR.get(name, MODEL_NAMES)}


Recipe = Sequence[tuple[TrainingOptions, float]]  # rating models to average, and their weights
