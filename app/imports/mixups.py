"""A file of items that is given as ratings, or the reverse."""

import re

from app.imports.formats.source import BadFile
from app.imports.guessing import is_number, mostly
from app.imports.names import ITEMS, RATINGS, Kind, plain_name

_STARS = re.compile(r"-?(\d|10)([.,]\d+)?")
_ALSO_IN_CATALOGUES = ("authorid", "email")  # names that may stand for a user


def check_kind(kind: Kind, names: list[str] | None, samples: list[list[str]]) -> None:
    if kind is RATINGS and names and _looks_like_items(names):
        raise BadFile(
            "The file looks like a file of items, as no heading names a user. Import it as items, "
            "or give --columns, such as user=NAME,item=NAME,rating=NAME."
        )
    if kind is ITEMS and _looks_like_ratings(names, samples):
        raise BadFile(
            "The file looks like a file of ratings, with a user, an item and a rating in each row. "
            "Import it as ratings, or give --columns, such as item=1,title=2."
        )


def _looks_like_items(names: list[str]) -> bool:
    fields = RATINGS.fields_of(names)
    if "user" in fields or not ITEMS.is_header(names):
        return False
    # A catalogue may have a mean rating, but then it names each item twice: by id and by title.
    return "rating" not in fields or fields.count("item") > 1


def _looks_like_ratings(names: list[str] | None, samples: list[list[str]]) -> bool:
    if names:
        return RATINGS.is_header([name for name in names if plain_name(name) not in _ALSO_IN_CATALOGUES])
    if len(samples) < 3 or not mostly(is_number, samples[2]):
        return False
    users, items, ratings = samples[:3]
    # A catalogue has each id once, and some of its titles have spaces.
    repeats = len(set(users)) < 0.9 * len(users)
    are_stars = mostly(_STARS.fullmatch, ratings) and not any(" " in item for item in items)
    return repeats or (are_stars and len(samples) <= 4)
