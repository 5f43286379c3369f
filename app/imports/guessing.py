"""What a file's first rows show: where its table begins, what its columns hold, and when a guess is wrong."""

import re
import reprlib
from collections.abc import Callable, Container
from itertools import pairwise

from app.core.values import now
from app.imports.formats import BadFile, NoRows, Row, check_width
from app.imports.kinds import EVENTS, ITEMS, RATINGS, USERS, Kind, plain_name
from app.imports.options import ImportOptions
from app.imports.values import DATE, MISSING, is_number

Samples = list[list[str]]  # each column's first cells

_MOST_TITLE_ROWS = 30
_COMMENT = re.compile(r"%%|[%#*]+( |$)")
_TIME = re.compile(
    r"\d{8,19}([.,]\d+)?$|\d[.,]\d+[eE]\+?\d+$|\d{1,4}[-/. ]\w{1,9}[-/. ]\d{2}|[A-Za-z]{3,9} .*\d{4}"
)
_SECONDS = re.compile(r"\d{9,19}")
_DAY = re.compile(r"\d{1,4}[-/.]\w{1,9}[-/.]\d{1,4}(T00:00:00)?")
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M|Z|[+-]\d\d(:?\d\d)?)?", re.IGNORECASE)
_AFTER_CLOCK = re.compile(r"[AP]M|UTC|[+-]\d\d:?\d\d", re.IGNORECASE)
_ASIN = re.compile(r"B[0-9][0-9A-Z]{8}")
_IMAGE = re.compile(r"https?://.*\.(jpe?g|png|gif|webp|avif)(\?|$)", re.IGNORECASE)
_MATRIX = (
    "If it is a matrix with a column for each item, reshape it to one rating a row. "
    "Otherwise name its columns in order, such as --columns user,item,-,rating."
)
_STARS = re.compile(r"-?(\d|10)([.,]\d+)?")
_ALSO_IN_CATALOGUES = ("authorid", "email")  # names that may stand for a user
_EVENT_WORD = re.compile(
    r"(page|product|item|detail|begin)?(view|click|select|purchase|order|buy|bought|transaction|cart|basket"
    r"|checkout|refund|return|like|dislike|wishlist|fav|favou?rite|pv|impression|kauf|ansicht|achat|compra"
    r"|add(ed)?(to(cart|basket|wishlist))?|removed?(from(cart|basket))?)(s|e?d)?(item|product|completed)?"
)
_WOOCOMMERCE_TYPE = re.compile("(simple|variable|variation|grouped|external)(,|$)")
_FEW_TYPES = 20
# Beside `DATE`: forms that among attributes could be something else.
_LOOSE_DATE = re.compile(
    r"[0-3]\d([-.])[0-3]\d\1\d\d( \d\d?:\d\d.*)?|20[0-4]\d(0[1-9]|1[0-2])[0-3]\d(\d{6})?"
    r"|(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? .{5,30} (19|20)\d\d\b.*"
)


def bad_columns(detail: str, *flags: str) -> BadFile:
    return BadFile(detail, "columns", *flags)


def mostly(test: Callable[[str], object], values: list[str]) -> bool:
    filled = [text for text in values if text and text not in MISSING]
    return 2 * sum(bool(test(text)) for text in filled) > len(filled)


def width_of(rows: list[Row]) -> int:
    """Return the number of columns. A sheet's rows end at their last value, so the first may be short."""
    widths = sorted(len(row.cells) for row in rows)
    return max(len(rows[0].cells), widths[(len(widths) - 1) // 2])


def split_head(
    head: list[Row], kind: Kind, options: ImportOptions, known: Callable[[list[str]], int], notes: list[str]
) -> tuple[list[str] | None, list[Row]]:
    """The header, if there is one, and the rows of data. `known` counts a row's expected headings."""
    if not head:
        raise NoRows("The file is empty.")
    if kind is RATINGS and len(head[0].cells) == 1 and re.fullmatch(r"\d+:", head[0].cells[0]):
        raise BadFile("The file names each item on a line of its own. Repeat the item on each of its rows.")
    comments = _count_comments(head, kind)
    start, has_header = _find_start(head[comments:], kind, options, known)
    start += comments
    if start:
        above = reprlib.repr(" ".join(head[0].cells).strip())
        notes.append(f"What stands above line {head[start].line} was taken for a title: {above}.")
    check_width(head[start].cells)
    if not has_header:
        if options.header is None and head[start].cells[:3] == ["0", "1", "2"]:
            notes.append("The row 0, 1, 2 was read as data. If it numbers the columns, give --header.")
        return None, head[start:]
    if start + 1 == len(head):
        raise NoRows("The file has a header but no rows. If its one row is data, give --no-header.", "header")
    names, rows = [name.strip() for name in head[start].cells], head[start + 1 :]
    while len(names) > width_of(rows) and not names[-1]:
        names.pop()
    if width_of(rows) == len(names) + 1 and _CLOCK.fullmatch(rows[0].cells[-1]):
        names.append("")  # spaces separate, and have cut the last column's date from its time of day
    return names, rows


def _count_comments(head: list[Row], kind: Kind) -> int:
    """Count the leading rows marked by %, # or *, as in research data. A marked header ends the count."""
    for index, (row, after) in enumerate(pairwise(head)):
        if not _COMMENT.match(row.cells[0]):
            # Matrix Market follows its comments with the matrix's size, which looks like a rating.
            return index + head[0].cells[0].startswith("%%MatrixMarket")
        if kind.is_header(row.cells) and len(row.cells) == len(after.cells):
            return index
    return len(head) - 1


def _find_start(
    head: list[Row], kind: Kind, options: ImportOptions, known: Callable[[list[str]], int]
) -> tuple[int, bool]:
    top = head[:_MOST_TITLE_ROWS]
    filled = [sum(map(bool, row.cells)) for row in top]
    if options.header is not False:
        # The row with most of the expected headings is the header, whatever stands above it.
        named = [known(row.cells) for row in top]
        if any(named):
            ranks = [(named[at], kind.is_header(row.cells), min(filled[at], 3)) for at, row in enumerate(top)]
            return ranks.index(max(ranks)), True
        typical = sorted(filled)[len(filled) // 2]
        for index, row in enumerate(top):
            if kind.is_header(row.cells):
                return index, True
            if filled[index] >= max(typical, 3) and any(map(is_number, row.cells)):
                break  # data, so a header further down is only a bad row
        # A header may leave its first column unnamed.
        sizes = [count + (not row.cells[0]) for count, row in zip(filled, top, strict=True)]
        index = next((index for index, size in enumerate(sizes) if size >= min(max(typical, 2), 3)), 0)
        # Nearly every row of ratings has a number, so a wider row of words shows that this one is a title.
        is_narrower = kind is RATINGS and sizes[index] < max(sizes[index : index + 2])
        if is_narrower and _is_unknown_header(top[index + 1].cells, head[index + 2 :], kind, options):
            return index + 1, True
        if options.header or _is_unknown_header(top[index].cells, head[index + 1 :], kind, options):
            return index, True
    # Without a header, a row of two values is more likely a bad row than a title.
    return next((index for index, count in enumerate(filled) if count > 1), 0), False


def _is_unknown_header(cells: list[str], below: list[Row], kind: Kind, options: ImportOptions) -> bool:
    if kind.meaning(cells[0]) and not any(row.cells[0] == cells[0] for row in below):
        return True
    if any(is_number(cell) or cell in options.not_rated for cell in cells):
        return False
    if sum(kind.meaning(cell) is not None for cell in cells) > 1:
        return True
    columns = [[row.cells[index] for row in below if index < len(row.cells)] for index in range(len(cells))]
    pairs = [(cell, values) for cell, values in zip(cells, columns, strict=True) if cell]
    if any(_shape(cell) in map(_shape, values) for cell, values in pairs):
        return False
    if all(re.search(r"\d", text) for text in columns[0]) and not re.search(r"\d", cells[0]):
        return True
    return any(any(map(is_number, values)) for _, values in pairs) or any(map(kind.meaning, cells))


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", text)


def guess_columns(
    kind: Kind, names: list[str] | None, samples: Samples, found: dict[str, int], notes: list[str]
) -> dict[str, int]:
    """Those that no name settles, from their order and their first values. Each guess is noted."""
    if kind is RATINGS:
        return _guess_rating_columns(names, samples, found, notes)
    guess = _guess_item_columns if kind is ITEMS else _guess_event_columns
    return {} if names or kind is USERS else guess(samples, found, notes)


def rests_of_times(samples: Samples, taken: Container[int]) -> dict[int, list[int]]:
    """Each column of dates that goes on in the next ones, as `2025-01-31 9:30 AM` does between spaces."""
    rests: dict[int, list[int]] = {}
    for day, values in enumerate(samples):
        if mostly(_DAY.fullmatch, values):
            for index, form in zip(range(day + 1, len(samples)), (_CLOCK, _AFTER_CLOCK), strict=False):
                if index in taken or not mostly(form.fullmatch, samples[index]):
                    break
                rests.setdefault(day, []).append(index)
    return rests


def _guess_rating_columns(
    names: list[str] | None, samples: Samples, found: dict[str, int], notes: list[str]
) -> dict[str, int]:
    missing = [field for field in ("user", "item", "rating") if field not in found]
    free = [
        index
        for index, values in enumerate(samples)
        if index not in found.values() and (any(values) or (names and names[index]))
    ]
    if len(free) < len(missing) or (names and not missing):
        return {}
    guessed = dict(zip(missing, free, strict=False))
    rest = free[len(missing) :]
    if names is None and "timestamp" not in found:
        times = [index for index in rest if mostly(_TIME.match, samples[index])]
        if times and (times[0] == rest[0] or not missing):
            guessed["timestamp"], rest = times[0], []
        elif not rest and len(samples) > max([*free, *found.values()]) + 1 and missing:
            guessed["timestamp"] = free[-1] + 1  # empty so far, but later rows may have one
    numeric = [index for index in rest if mostly(is_number, samples[index])]
    both_guessed = "item" in guessed and "rating" in guessed
    if names and rest and not (both_guessed and numeric):
        return {}
    if missing and numeric:
        doubt = f"The file has {len(samples)} columns, and no names tell which hold the ratings."
        raise bad_columns(f"{doubt} {_MATRIX}")
    columns = found | guessed
    users, items, ratings = ([*samples, []][columns[field]] for field in RATINGS.required)
    if "rating" in guessed and mostly(_SECONDS.fullmatch, ratings):
        raise _misplaced(guessed["rating"], "times, not ratings", "user,item,timestamp,rating")
    # A matrix whose items are numbers has a header that looks like a row without a user.
    corner = int(names is None and users[:1] == [""])
    if both_guessed and _is_matrix(users[corner:], items[corner:], ratings[corner:], bool(names or corner)):
        raise bad_columns(f"Each user has one row, and two columns look like ratings. {_MATRIX}")
    if guessed:
        fields = _in_file_order(RATINGS, columns)
        swapped = [{"user": "item", "item": "user"}.get(field, field) for field in fields]
        why = "The header's names do not settle the columns" if names else "The file has no header"
        notes.append(
            f"{why}, so the order was taken to be {', '.join(fields)}. "
            f"If it is not, give it, such as --columns {','.join(swapped)}."
        )
        if mostly(_ASIN.fullmatch, users):
            notes.append("The users look like Amazon's product codes, so the item may well come first.")
    return guessed


def _in_file_order(kind: Kind, columns: dict[str, int]) -> list[str]:
    """The fields as --columns lists them, with `-` for a column that is not read."""
    order = {index: field for field, index in columns.items() if field in kind.tiers and index >= 0}
    return [order.get(index, "-") for index in range(max(order) + 1)]


def _is_matrix(users: list[str], first: list[str], second: list[str], has_header: bool) -> bool:
    # A few rows without a header may look like this by chance.
    if len(users) < (2 if has_header else 20) or len(set(users)) < len(users):
        return False
    if not (mostly(is_number, first) and mostly(is_number, second)):
        return False
    low, high = (
        [abs(float(text.replace(",", "."))) for text in part if is_number(text)] for part in (first, second)
    )
    return max(low) <= (max(1.5 * max(high), 5) if has_header else max(high))


def _misplaced(index: int, what: str, order: str) -> BadFile:
    return bad_columns(f"Column {index + 1} holds {what}. Name them in order, such as --columns {order}.")


def _guess_event_columns(samples: Samples, found: dict[str, int], notes: list[str]) -> dict[str, int]:
    """User and item, and then a type, a time and a value, each if a column looks like one."""
    free = [index for index, values in enumerate(samples) if index not in found.values() and any(values)]
    types = [index for index in free if len(free) > 2 and mostly(_is_event_word, samples[index])]
    guessed = {"type": types[0]} if len(types) == 1 and "type" not in found else {}
    others = [index for index in free if index not in guessed.values()]
    for field, index in zip([field for field in EVENTS.required if field not in found], others, strict=False):
        if mostly(DATE.fullmatch, samples[index]):
            raise _misplaced(index, f"times, not the {field}", "timestamp,user,item")
        guessed[field] = index
    tests: dict[str, Callable[[str], object]] = {"timestamp": _TIME.match}
    tests |= {"type": lambda text: not re.search(r"\d", text), "value": is_number}
    for field, test in tests.items():
        fitting = [index for index in free if index not in guessed.values() and mostly(test, samples[index])]
        if field not in found | guessed and fitting and (field == "timestamp" or len(fitting) == 1):
            guessed[field] = fitting[0]
    if guessed:
        order = ", ".join(_in_file_order(EVENTS, found | guessed))
        advice = "If it is not, give it, such as --columns item,user,-,timestamp."
        notes.append(f"The file has no header, so the order was taken to be {order}. {advice}")
    return guessed


def _guess_item_columns(samples: Samples, found: dict[str, int], notes: list[str]) -> dict[str, int]:
    tests: dict[str, Callable[[list[str]], bool]] = {
        "item": any,
        "image_url": lambda values: mostly(_IMAGE.match, values),
        "url": lambda values: mostly(lambda text: text.startswith(("http://", "https://")), values),
        "title": lambda values: mostly(lambda text: not is_number(text), values),
        "categories": lambda values: (
            any("|" in text for text in values)
            or (len(samples) == 3 and mostly(lambda text: not re.search(r"\d", text), values))
        ),
    }
    columns = dict(found)
    for field, fits in tests.items():
        free = (
            index for index, values in enumerate(samples) if index not in columns.values() and fits(values)
        )
        if field not in columns and (index := next(free, None)) is not None:
            columns[field] = index
    if columns != found:
        notes.append(
            "The file has no header, so the columns were chosen by their values. "
            "If that is wrong, give their order, such as --columns item,title,-,categories."
        )
    return columns


def check_event_columns(
    labels: list[str], samples: Samples, found: dict[str, list[int]], chosen: set[str], given_type: str | None
) -> None:
    """Stop where the file itself shows that its events would be misread, unless the user has chosen so."""

    def lacks(field: str) -> bool:
        return field not in chosen and not any(any(samples[index]) for index in found.get(field, ()))

    def column(index: int) -> str:
        return labels[index] if labels[index].isidentifier() else f"#{index + 1}"

    for field in (field for field in EVENTS.required if field not in chosen):
        if mostly(_is_event_word, values := samples[index := found[field][0]]):
            example = next(filter(_is_event_word, values))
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
        words = sorted(filter(_is_event_word, texts := {text.casefold() for text in samples[index]}))
        is_usual = len(words) > bool(given_type) and mostly(_is_event_word, samples[index])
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


def _is_event_word(text: str) -> bool:
    return len(text) < 40 and _EVENT_WORD.fullmatch(plain_name(text)) is not None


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
    return bool(_TIME.match(text)) or not (is_number(text) or text.lower() in ("true", "false"))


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
