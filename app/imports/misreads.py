"""Signs in a file's first rows that it would be misread: it is of another kind, or a column was missed."""

import re

from app.core.values import now
from app.imports.formats import BadFile
from app.imports.guessing import TIME, Samples, bad_columns, is_event_word, mostly
from app.imports.kinds import EVENTS, ITEMS, RATINGS, USERS, Kind, plain_name
from app.imports.values import DATE, is_number

_STARS = re.compile(r"-?(\d|10)([.,]\d+)?")
_ALSO_IN_CATALOGUES = ("authorid", "email")  # names that may stand for a user
_WOOCOMMERCE_TYPE = re.compile("(simple|variable|variation|grouped|external)(,|$)")
_FEW_TYPES = 20
# Beside `DATE`: forms that among attributes could be something else.
_LOOSE_DATE = re.compile(
    r"[0-3]\d([-.])[0-3]\d\1\d\d( \d\d?:\d\d.*)?|20[0-4]\d(0[1-9]|1[0-2])[0-3]\d(\d{6})?"
    r"|(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? .{5,30} (19|20)\d\d\b.*"
)


def check_event_columns(
    labels: list[str], samples: Samples, found: dict[str, list[int]], chosen: set[str], given_type: str | None
) -> None:
    """Stop where the file itself shows that its events would be misread, unless the user has chosen so."""

    def lacks(field: str) -> bool:
        return field not in chosen and not any(any(samples[index]) for index in found.get(field, ()))

    def column(index: int) -> str:
        return labels[index] if labels[index].isidentifier() else f"#{index + 1}"

    for field in (field for field in EVENTS.required if field not in chosen):
        if mostly(is_event_word, values := samples[index := found[field][0]]):
            example = next(filter(is_event_word, values))
            raise bad_columns(
                f"The {field}s in {labels[index]!r} look like types of event, such as {example!r}. "
                f"Give --columns {field}=NAME,type={column(index)}, or else {field}={column(index)}."
            )
    for index in sorted({*range(len(samples))}.difference(*found.values())):
        if lacks("timestamp") and mostly(_is_moment, samples[index]):
            raise bad_columns(
                f"The column {labels[index]!r} holds times, but the events would be dated now. "
                f"Give --columns timestamp={column(index)} to read it, or timestamp=- to date them now."
            )
        words = sorted(filter(is_event_word, texts := {text.casefold() for text in samples[index]}))
        is_usual = len(words) > bool(given_type) and mostly(is_event_word, samples[index])
        if lacks("type") and (is_usual or (len(words) > 1 and len(texts) <= _FEW_TYPES)):
            raise bad_columns(
                f"The column {labels[index]!r} holds {' and '.join(map(repr, words[:2]))}, but every event "
                f"would be a {given_type or 'view'}. Give --columns type={column(index)}, or type=-."
            )
    times = (at for at in found.get("timestamp", ()) if re.search("(?i)purchase|order|invoice", labels[at]))
    for index in (*found.get("order", ()), *times) if lacks("type") and not given_type else ():
        if any(samples[index]):
            doubt = f"The column {labels[index]!r} speaks of purchases, but every event would be a view."
            raise BadFile(f"{doubt} Give --type purchase, or --type view if they are views.", "type")


def _is_moment(text: str) -> bool:
    """A date, or a count since 1970 that lies between 2001 and tomorrow."""
    if re.fullmatch(r"\d{10}(\d{3}){0,3}(\.\d+)?", text):
        return 10**9 < int(text[:10]) < now() // 10**6 + 86_400
    return bool(DATE.fullmatch(text) or _LOOSE_DATE.fullmatch(text))


def check_kind(
    kind: Kind, names: list[str] | None, samples: Samples, *, may_be_translated: bool = True
) -> None:
    """Refuse a file that is plainly of another kind."""
    if kind is ITEMS and _looks_like_ratings(names, samples):
        raise bad_columns(
            "The file looks like a file of ratings, with a user, an item and a rating in each row. "
            "Import it as ratings, or give --columns, such as item=1,title=2."
        )
    if kind is USERS and {("item", tier) for tier in range(3)} & set(map(EVENTS.meaning, names or ())):
        advice = "Import it as ratings, events or items, or give --columns user=NAME."
        raise bad_columns(f"The file names an item in each row. {advice}")
    is_woocommerce = kind is ITEMS and names and names[0] == "ID" and len(names) > 4
    if is_woocommerce and may_be_translated and mostly(_WOOCOMMERCE_TYPE.match, samples[1]):
        raise BadFile(
            "The file looks like WooCommerce's products with translated headings, so drafts would be shown. "
            "Export it in English, or give --format a copy of its recipe with your headings, or none.",
            "format",
        )
    fields = kind.fields_of(names or [])
    # A catalogue may have a mean rating, but then it names each item twice: by id and by title.
    is_log = "timestamp" in fields if kind is EVENTS else "rating" in fields and fields.count("item") < 2
    if kind is not ITEMS and names and "user" not in fields and ITEMS.is_header(names) and not is_log:
        raise bad_columns(
            "The file looks like a file of items, as no heading names a user. Import it as items, or give "
            "--columns, such as user=NAME,item=NAME. If it is all one person's, give --set user=ID.",
            "set",
        )


def other_kind(kind: Kind, names: list[str] | None, samples: Samples) -> str | None:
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
    return bool(TIME.match(text)) or not (is_number(text) or text.lower() in ("true", "false"))


def _looks_like_ratings(names: list[str] | None, samples: Samples) -> bool:
    if names:
        telling = [name for name in names if plain_name(name) not in _ALSO_IN_CATALOGUES]
        return {*RATINGS.fields_of(telling)} >= {*RATINGS.required} or _rates_an_item_twice(names, samples)
    if len(samples) < 3 or not mostly(is_number, samples[2]):
        return False
    users, items, ratings = samples[:3]
    # A catalogue has one title for each id, and some of its titles have spaces.
    repeats = len(set(users)) < 0.9 * len(set(zip(users, items, strict=False)))
    are_stars = mostly(_STARS.fullmatch, ratings) and not any(" " in item for item in items)
    return repeats or (are_stars and len(samples) <= 4)


def _rates_an_item_twice(names: list[str], samples: Samples) -> bool:
    """Whether an item has two different ratings. A catalogue gives it one, however many rows it has."""
    ids, ratings = (
        [values for name, values in zip(names, samples, strict=True) if kind.fields_of([name]) == [field]]
        for kind, field in ((ITEMS, "item"), (RATINGS, "rating"))
    )
    if len(ids) != 1 or not ratings or len(ids[0]) != len(ratings[0]):
        return False
    pairs = {pair for pair in zip(ids[0], ratings[0], strict=True) if all(pair)}
    return len(pairs) > len(dict(pairs))
