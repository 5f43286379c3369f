"""Versions of formats 1 to 3, converted as they load. They then rank through today's ranker.

Each function gives the description and the arrays as the next format has them.
"""

import json
from typing import Any

import numpy as np

from models.compute.arrays import Arrays, prefixed, under
from models.compute.table import Table, added
from models.data.categories import Categories
from models.data.vocabulary import Vocabulary
from models.data.worths import Worths
from models.ranking.ranker import EVENTS, RATINGS, RESPONSES, SOURCES, prior
from models.scorers.registry import SCORERS
from models.scorers.sequence.tables import PARTS, RelatedScorer
from models.scorers.terms import CategoryScorer
from models.version.fields import as_array, flattened

Stored = tuple[dict[str, Any], Arrays]

# Format 1 had just these features, and stored their weights by position.
_FIRST_FEATURES = ("exposure", "liking", "popularity", "neighbours", "embedding", "categories")
_FIRST_FOR_ANSWERS = (0.9, 1.0, -0.3, 1.0, 0.7, 1.0)
_NAMES = ("knows", "likes", "popularity", "closeness", "affinity", "kinship")  # of the same, today
_FEATURES = dict(zip(_FIRST_FEATURES, _NAMES, strict=True))
_LIKED, _UNLIKED = "\x01liked", "\x01unliked"  # the types under which format 2 had ratings among its events
_TABLES = ("follows", "precedes", "together", "two_hops", "related", "title_terms", "category_terms")
# Where format 2's arrays are now, by the beginnings of their names. The first that fits holds.
_MOVES = {
    "popularity/raters": "people",
    "popularity/shares": "popularity/people_shares",
    "interests/raters": "interests/people",
    "exposure/": "exposure/audiences/",
    "neighbours/": "neighbours/table/",
    "groups/": "groups/groups/",
    "affinity/names": "loved_category/names",
    "affinity/": "loved_category/model/",
    "categories/usual": "categories/usual",
    "categories/": "categories/categories/",
    "rating/category_names": "rating/category_names",
    "rating/unrated": "rating/unrated",
    "rating/": "rating/model/",
    "event_embedding/": "order_embedding/",
    "live/shares": "live/trained_shares",
    **{f"{name}/": f"{name}/table/" for name in _TABLES},
}
_NUMBERS = ("live/newest_time", "live/horizon", "live/prior_mass", "live/mean_rating")
_SCORERS = {"affinity": "loved_category", "event_embedding": "order_embedding", "visit": "context"}


def from_format_1(description: dict[str, Any], arrays: Arrays) -> Stored:
    names, old = Vocabulary(description["categories"]), under("familiarity/", arrays)
    categories = Categories(names, old["category_starts"], old["category_members"])
    rating_model = {
        name.replace("voicing", "emission").replace("sights", "projections"): array
        for name, array in under("ratings/", arrays).items()
    }
    usual = CategoryScorer.of(categories, old["audiences/popularity"]).usual
    scorers = {
        "popularity": {"raters": arrays["raters"], "shares": old["audiences/popularity"]},
        "interests": {"raters": arrays["raters"]},
        "exposure": under("audiences/", old),
        "neighbours": under("neighbours/", old),
        "embedding": {"vectors": old["traits"]},
        "categories": under("/", flattened(categories, "")) | {"usual": usual},
        "rating": prefixed(f"{description['kind']}/", rating_model) | {"category_names": as_array(names.ids)},
    }
    sets = {"weights": arrays["blend"].tolist(), "for_answers": _FIRST_FOR_ANSWERS}
    ranker = {key: dict(zip(_FIRST_FEATURES, each, strict=True)) for key, each in sets.items()}
    converted = {f"{scorer}/{name}": array for scorer, own in scorers.items() for name, array in own.items()}
    return description | {"scorers": list(scorers), "ranker": ranker}, converted


def from_format_2(description: dict[str, Any], old: Arrays) -> Stored:
    new = {_moved(name): _widened(name, array) for name, array in old.items()}
    scorers = {_SCORERS.get(name, name) for name in description["scorers"]}
    has_order, table = "context" in scorers, under("neighbours/table/", new)
    vectors = new["order_embedding/vectors" if has_order else "embedding/vectors"]
    new |= prefixed("categories/", under("categories/categories/", new)) | flattened(_worths(old), "worths")
    new |= {"embeddings/vectors": vectors, "embeddings/least_cosine": as_array(0.6 if has_order else 0.3)}
    new |= {"loved_category/reads_values": as_array("rating" in scorers)}
    new |= {name: as_array(old[name].item()) for name in _NUMBERS if name in old}
    new.setdefault("rating/unrated", np.empty(0, np.int64))
    if has_order:
        new["context/people"] = np.expm1(old["visit/log_users"]).round().astype(np.int64)
    if "content" in scorers:
        new |= prefixed("content/neighbours/", table)
        new |= {"content/embeddings": vectors, "content/people": new["people"]}
        new["content/sentence_model"] = as_array(json.loads(old["content/model"].tobytes())[0])
    if "rare_items" in scorers:
        rare = under("rare_items/", old)
        columns = rare["rare"][rare["columns"]].astype(np.int32)
        new |= flattened(Table(rare["starts"].astype(np.int64), columns, rare["weights"]), "rare_items/table")
        new["rare_items/reliance"] = rare["reliance"][rare["slots"]]
    if not json.loads(old["categories/names"].tobytes()):
        scorers -= {"categories", "loved_category"}
    kept = [kind.name for kind in SCORERS if kind.name in scorers]
    return description | {"scorers": kept, "ranker": _ranker(description, kept, under("network/", old))}, new


def from_format_3(description: dict[str, Any], old: Arrays) -> Stored:
    """It had a scorer for each table of the log, and one for lift. Their features keep their names."""
    scorers = [name for name in description["scorers"] if name not in ("lift", *PARTS)]
    new = old | {"neighbours/people_shares": old["popularity/people_shares"]}
    if "related" in scorers:
        related, *parts = (Table(**under(f"{name}/table/", new)) for name in ("related", *PARTS))
        # Each part had pairs of its own. They come after those of `related`, and so keep their say.
        faint = [each._replace(values=each.values * np.float32(1e-9)) for each in parts]
        most = sum(int(np.diff(each.starts).max()) for each in (related, *parts)) + 1
        new |= flattened(RelatedScorer.of(added([related, *faint], most), parts), "related")
    return description | {"scorers": scorers}, new


def _widened(name: str, array: Any) -> Any:
    if name.endswith("/columns") and name.startswith(_TABLES):
        return array.astype(np.int32)
    return array.astype(np.float32) if array.dtype == np.float16 else array


def _moved(name: str) -> str:
    return next((new + name.removeprefix(old) for old, new in _MOVES.items() if name.startswith(old)), name)


def _worths(old: Arrays) -> Worths:
    if not (visit := under("visit/", old)):
        return Worths.equal(Vocabulary([]))
    names = Vocabulary(json.loads(visit["type_names"].tobytes()))
    types = Vocabulary(set(names.ids) - {_LIKED, _UNLIKED})
    rows = np.append(names.positions([*types.ids, _UNLIKED, _LIKED]), -1)
    tables = (visit[name][rows] for name in ("cuts", "worths", "returns"))
    return Worths(types, *tables, bool(visit["has_baskets"]), _LIKED in names)  # type: ignore[call-arg]


def _ranker(description: dict[str, Any], scorers: list[str], network: Arrays) -> dict[str, Any]:
    """Its weights ranked for ratings and its network for events, each on features of its own."""
    old = description["ranker"]
    features = [each for kind in SCORERS if kind.name in scorers for each in kind.provides]
    fitted = {_FEATURES.get(name, name): each for name, each in old["weights"].items()}
    for_answers = {_FEATURES.get(name, name): each for name, each in old["for_answers"].items()}
    inputs = json.loads(network["names"].tobytes()) if network else []
    for_events = dict(zip(inputs, network["linear"].tolist(), strict=True)) if network else {}
    # Beside more ratings, its network had too few events to learn from, and made lists for views poor.
    record = description["record"]
    if description["scale"] and record.get("events", np.inf) < record.get("ratings", 0):
        for_events = {}
    weights = {}
    for each in (each for each in features if not each.is_fixed):
        weights[each.name] = own = prior(each)
        own[RATINGS] = fitted.get(each.name, 0.0)
        own[EVENTS] = for_events.get(each.name, 0.0) if for_events else own[RATINGS]
        own[RESPONSES] = for_answers.get(each.name, own[RESPONSES])
    has_units = bool(for_events and len(network["outputs"]))
    trust = [1.0 * (has_units and each == EVENTS) for each in SOURCES]
    return {"weights": weights, "inputs": inputs * has_units, "trust": trust}
