"""Detecting a file that is imported as another kind than it is."""

import re

from app.imports.formats.source import BadFile
from app.imports.guessing import is_number, is_time, mostly
from app.imports.names import EVENTS, ITEMS, RATINGS, Kind, plain_name

_STARS = re.compile(r"-?(\d|10)([.,]\d+)?")
_ALSO_IN_CATALOGUES = ("authorid", "email")  # names that may stand for a user


def check_kind(kind: Kind, names: list[str] | None, samples: list[list[str]]) -> None:
    if kind is RATINGS and names and _looks_like_items(names):
        raise BadFile(
            "The file looks like a file of items, as no heading names a user. Import it as items, "
            "or give --columns, such as user=NAME,item=NAME,rating=NAME.",
            flags=["columns"],
        )
    if kind is EVENTS and names and "user" not in EVENTS.fields_of(names) and _is_catalogue(names):
        raise BadFile(
            "The file looks like a file of items, as no heading names a user. Import it as items, "
            "or give --columns, such as user=NAME,item=NAME.",
            flags=["columns"],
        )
    if kind is ITEMS and _looks_like_ratings(names, samples):
        raise BadFile(
            "The file looks like a file of ratings, with a user, an item and a rating in each row. "
            "Import it as ratings, or give --columns, such as item=1,title=2.",
            flags=["columns"],
        )


def other_kind(kind: Kind, names: list[str] | None, samples: list[list[str]]) -> str | None:
    """Advice for a file that may be of another kind. It is no refusal, as a log's counts may be ratings."""
    rated = [name for name in names or () if RATINGS.fields_of([name]) == ["rating"]]
    has_ratings = any(not EVENTS.meaning(name) for name in rated)
    if kind is EVENTS and names and has_ratings and "type" not in EVENTS.fields_of(names):
        return "The file has a column of ratings. To learn from them, import it as ratings."
    if kind is not RATINGS or has_ratings:
        return None
    if names:
        fields = set(EVENTS.fields_of(names))
        is_log = fields >= {"user", "item"} and ("type" in fields or not rated)
    else:
        is_log = len(samples) == 2 or (len(samples) > 2 and mostly(_is_no_rating, samples[2]))
    if not is_log:
        return None
    return "If the file is a log, as of views or purchases, import it as events: `foretaste import events`."


def _is_no_rating(text: str) -> bool:
    return is_time(text) or not (is_number(text) or text.lower() in ("true", "false"))


def _is_catalogue(names: list[str]) -> bool:
    return ITEMS.is_header(names) and "timestamp" not in EVENTS.fields_of(names)


def _looks_like_items(names: list[str]) -> bool:
    fields = RATINGS.fields_of(names)
    if "user" in fields or not ITEMS.is_header(names):
        return False
    # A catalogue may have a mean rating, but then it names each item twice: by id and by title.
    return "rating" not in fields or fields.count("item") > 1


def _looks_like_ratings(names: list[str] | None, samples: list[list[str]]) -> bool:
    if names:
        telling = [name for name in names if plain_name(name) not in _ALSO_IN_CATALOGUES]
        return RATINGS.is_header(telling) or _rates_an_item_twice(names, samples)
    if len(samples) < 3 or not mostly(is_number, samples[2]):
        return False
    users, items, ratings = samples[:3]
    # A catalogue has one title for each id, and some of its titles have spaces.
    repeats = len(set(users)) < 0.9 * len(set(zip(users, items, strict=False)))
    are_stars = mostly(_STARS.fullmatch, ratings) and not any(" " in item for item in items)
    return repeats or (are_stars and len(samples) <= 4)


def _rates_an_item_twice(names: list[str], samples: list[list[str]]) -> bool:
    """Whether an item has two different ratings. A catalogue gives it one, however many rows it has."""
    ids, ratings = (
        [values for name, values in zip(names, samples, strict=True) if kind.fields_of([name]) == [field]]
        for kind, field in ((ITEMS, "item"), (RATINGS, "rating"))
    )
    if len(ids) != 1 or not ratings or len(ids[0]) != len(ratings[0]):
        return False
    pairs = {pair for pair in zip(ids[0], ratings[0], strict=True) if all(pair)}
    return len(pairs) > len(dict(pairs))
