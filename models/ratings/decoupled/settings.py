"""The decoupled model's two presets: the paper's maximum-likelihood EM, and a regularised ensemble."""

from dataclasses import dataclass, replace

from models.compute.lanes import Width, width_for
from models.data.matrix import RatingMatrix
from models.data.options import TrainingOptions

_SMALL_DATA = 300_000  # ratings; below this a larger ensemble costs little and helps most


@dataclass(frozen=True)
class Settings:
    item_classes: int
    tastes: int
    styles: int
    levels: int
    restarts: int
    iterations: int
    ordered_start: bool
    # Annealed EM: the inverse temperature rises linearly from `anneal_from` to 1 over `anneal_iterations`.
    anneal_from: float = 1.0
    anneal_iterations: int = 0
    # Dirichlet pseudo-counts: the total for a user's or an item's mix, and per cell for liking and emission.
    user_prior: float = 0.0
    item_prior: float = 0.0
    table_prior: float = 0.0
    # Without priors, these keep a probability from sticking at zero.
    mix_floor: float = 0.0
    table_floor: float = 0.0
    # If true, a new user's prior is the population's, shifted by `Choices`. Otherwise each count is 1.
    learned_fold_in_prior: bool = False
    fold_in_steps: int = 30
    leave_one_out: bool = False

    @property
    def width(self) -> Width:
        return width_for(self.item_classes, self.tastes, self.styles)

    def inverse_temperature(self, iteration: int) -> float:
        if iteration >= self.anneal_iterations:
            return 1.0
        return self.anneal_from + (1 - self.anneal_from) * iteration / self.anneal_iterations


def preset(options: TrainingOptions, ratings: RatingMatrix) -> Settings:
    values = len(ratings.scale.values)
    if options.model == "dm-paper":
        settings = Settings(
            item_classes=5,
            tastes=3,
            styles=10,
            levels=values,
            restarts=1,
            iterations=200,
            ordered_start=False,
            anneal_from=0.9,  # from 0.8 or below all classes merge and never split again
            anneal_iterations=60,
            mix_floor=1e-6,
            table_floor=1e-3,
        )
    else:
        settings = Settings(
            item_classes=16,
            tastes=16,
            styles=16,
            levels=8,
            restarts=8 if len(ratings) < _SMALL_DATA else 4,
            iterations=80,
            ordered_start=True,
            user_prior=0.7,
            item_prior=3.0,
            table_prior=0.05,
            learned_fold_in_prior=True,
            fold_in_steps=15,
            leave_one_out=True,
        )
    return replace(settings, **options.sizes_for("dm"))  # type: ignore[arg-type]
