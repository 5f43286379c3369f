"""What the rule of variety costs in nDCG, and gains in the share of the catalogue that gets listed."""

from collections.abc import Mapping, Sequence

import numpy as np

from models.compute.arrays import Progress, part_of
from models.compute.errors import ModelError
from models.data.dataset import Dataset
from models.data.options import TrainingOptions
from models.data.profile import Profile
from models.data.texts import ItemText
from models.evaluation.intervals import Row, UserScores, compare
from models.evaluation.scoring import list_scores
from models.evaluation.splitting import Split
from models.ranking.rules import Rules
from models.training.measuring import LIST_LENGTH
from models.training.trainer import train
from models.version.recommender import Page

METRICS = ("ndcg", "coverage", "kinds")


def label(name: str, variety: float) -> str:
    return f"{name}, variety {variety:g}" if variety else name


def coverage(listed: set[str], item_count: int) -> Row:
    """It grows with the number of users, so a bootstrap gives it no interval."""
    return {"coverage": len(listed) / item_count, "coverage_low": None, "coverage_high": None}


def compare_varieties(
    split: Split,
    texts: Mapping[str, ItemText],
    values: Sequence[float],
    given: int,
    seed: int,
    progress: Progress,
) -> list[Row]:
    """A row for no variety, and then one for each value. Each test user gives their first ratings."""
    if not (users := [user.cut(given) for user in split.test if len(user) > given]):
        raise ModelError(f"No test user has more than {given:,} ratings. Use a lower --given.")
    options = TrainingOptions(seed=seed)
    model = train(Dataset.of_ratings(split.ratings, texts), options, part_of(progress, 0, 0.5)).version
    everything = np.ones(len(model.items), np.bool_)
    varieties = {label(options.model, each): each for each in (0.0, *values)}
    scores = {name: UserScores(len(users)) for name in varieties}
    listed: dict[str, set[str]] = {name: set() for name in varieties}
    for place, (shown, hidden) in enumerate(users):
        for name, variety in varieties.items():
            found = model.recommend(
                Profile(shown.as_dict()), Page(everything, LIST_LENGTH, rules=Rules(variety=variety))
            )
            scores[name].add(place, list_scores(found.items, hidden, split.scale))
            kinds = {each for item in found.items if (own := texts.get(item)) for each in own.kinds}
            scores[name].add(place, {"kinds": (len(kinds), 1)} if texts else {})
            listed[name].update(found.items)
        progress(0.5 + (place + 1) / len(users) / 2)
    shared: Row = {"given": given, "users": len(users), "versus": options.model}
    return [
        {
            "model": name,
            "variety": varieties[name],
            **shared,
            **figures,
            **coverage(listed[name], len(everything)),
        }
        for name, figures in compare(scores, ("ndcg", "kinds"), seed).items()
    ]
