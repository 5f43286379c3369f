"""Converts a version of format 1, which had six fixed features and stored their weights by position."""

from typing import Any

from models.compute.arrays import Arrays, prefixed, under
from models.data.categories import Categories
from models.data.vocabulary import Vocabulary
from models.scorers.categories import CategoryScorer

# What ranked with every such version. These must not follow later defaults.
_FEATURES = ("exposure", "liking", "popularity", "neighbours", "embedding", "categories")
_FOR_NEW_USERS = (1.0, 1.0, 0.0, 1.0, 0.5, 0.7)
_FOR_ANSWERS = (0.9, 1.0, -0.3, 1.0, 0.7, 1.0)
_AVERSION = 3.0
_INTERESTS = 1.0  # which such a version could not be told of, but can follow
_CONSTANTS = {
    "enough_ratings": 5,
    "like_vote": 1.0,
    "middling_vote": 0.5,
    "middling_answer_vote": 0.5,
    "dislike_vote": -0.25,
    "most_responses": 10**9,
    "counts_noes": False,
}


def convert(description: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """The description and the arrays as format 2 has them."""
    names, old = Vocabulary(description["categories"]), under("familiarity/", arrays)
    categories = Categories(names, old["category_starts"], old["category_members"])
    rating_model = {
        name.replace("voicing", "emission").replace("sights", "projections"): array
        for name, array in under("ratings/", arrays).items()
    }
    scorers = {
        "popularity": {"raters": arrays["raters"], "shares": old["audiences/popularity"]},
        "interests": {"raters": arrays["raters"]},
        "exposure": under("audiences/", old),
        "neighbours": under("neighbours/", old),
        "embedding": {"vectors": old["traits"]},
        "categories": CategoryScorer.of(categories, old["audiences/popularity"]).to_arrays(),
        "rating": prefixed(f"{description['kind']}/", rating_model) | {"category_names": names.to_array()},
    }
    ranker = {
        "weights": dict(zip(_FEATURES, arrays["blend"].tolist(), strict=True))
        | {"aversion": _AVERSION, "interests": _INTERESTS},
        "for_new_users": dict(zip(_FEATURES, _FOR_NEW_USERS, strict=True)),
        "for_answers": dict(zip(_FEATURES, _FOR_ANSWERS, strict=True)),
        **_CONSTANTS,
    }
    converted = {f"{scorer}/{name}": array for scorer, own in scorers.items() for name, array in own.items()}
    return description | {"scorers": list(scorers), "ranker": ranker}, converted
