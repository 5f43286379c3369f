"""Guessing why ids miss the catalogue, by trying what would make them meet it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from app.catalog.tables import HAS_GROUP, items
from app.checks.samples import in_catalogue
from app.checks.wording import quoted
from app.serving.records import ItemRecord

_FEWEST_IDS, _LEAST_SHARE = 3, 0.2  # that a cause must explain
_MOST_GUESSES = 3  # of widths, and of each side's prefixes
_STUDIED = 1_000  # of the catalogue's ids, for those
_NEARLY_ALL = 0.9
_LAST_NUMBER = re.compile(r"[0-9]+(?=[^0-9]*$)")
_AFTER_PREFIX = re.compile(r"(?<=[-_:/.#| ])|(?<=[^0-9])(?=[0-9])")
_SUFFIX = re.compile(r"[-_:/.#| ][^-_:/.#| ]*$")

_Rewrite = Callable[[str], Iterable[str]]


class Cause(NamedTuple):
    text: str
    pairs: Mapping[str, str]  # the catalogue's id for each that it explains
    may_be_chance: bool = False


def find_cause(
    connection: sa.Connection, ids: Sequence[str], records: Sequence[ItemRecord], *, is_whole: bool
) -> Cause | None:
    """`records` are the catalogue or a sample of it, in which only a few of the ids can be found."""
    fewest = min(_FEWEST_IDS, len(ids))
    enough = max(fewest, _LEAST_SHARE * len(ids))
    probed = [*_by_rewriting(connection, ids, records), _by_group(connection, ids)]
    causes = [each for each in probed if len(each.pairs) >= enough]
    if not any(len(each.pairs) == len(ids) and not each.may_be_chance for each in causes):
        causes += [
            each for each in _by_fields(ids, records) if len(each.pairs) >= (enough if is_whole else fewest)
        ]
    return max(causes, key=lambda each: (len(each.pairs), not each.may_be_chance), default=None)


def _by_rewriting(
    connection: sa.Connection, ids: Sequence[str], records: Sequence[ItemRecord]
) -> Iterator[Cause]:
    known = [each.item for each in records]
    folded, studied = {each.casefold(): each for each in known}, known[:: len(known) // _STUDIED + 1]
    padded = (found[0] for each in studied if (found := _LAST_NUMBER.search(each)) and found[0][0] == "0")
    widths = [0, *(width for width, _ in Counter(map(len, padded)).most_common(_MOST_GUESSES))]
    rewrites: dict[str, _Rewrite] = {
        "spaces around the id": lambda each: [each.strip()],
        "letter case": lambda each: [each.upper(), each.lower(), folded.get(each.casefold(), each)],
        "leading zeros": lambda each: [_with_width(each, width) for width in widths],
        "whole numbers written with a decimal point": lambda each: [each.removesuffix(".0"), f"{each}.0"],
    }
    own, theirs, by_chance = _prefixes(ids), _prefixes(studied), set()
    for old in ("", *(each for each in own if each not in theirs)):
        for new in ("", *(each for each in theirs if each not in own)):
            if old and new:  # any two series of numbers meet like this
                by_chance.add(text := f"the prefix {quoted(old)} in place of {quoted(new)}")
            elif old:
                text = f"the prefix {quoted(old)}, which the catalogue lacks"
            else:
                text = f"the prefix {quoted(new)}, which only the catalogue has"
            if old or new:
                rewrites[text] = _replacing(old, new)
    rewrites["a suffix that the catalogue lacks, such as a variant's"] = lambda each: [_SUFFIX.sub("", each)]

    tried = {
        text: [(each, new) for each in ids for new in own(each) if new != each]
        for text, own in rewrites.items()
    }
    hits = in_catalogue(connection, {new for pairs in tried.values() for _, new in pairs})
    for text, pairs in tried.items():
        yield Cause(text, {each: new for each, new in pairs if new in hits}, text in by_chance)


def _with_width(name: str, width: int) -> str:
    return _LAST_NUMBER.sub(lambda found: (found[0].lstrip("0") or "0").zfill(width), name)


def _replacing(old: str, new: str) -> _Rewrite:
    return lambda name: [new + name.removeprefix(old)] if name.startswith(old) else []


def _prefixes(ids: Sequence[str]) -> list[str]:
    """Those that a third of the ids have, the shortest first."""
    counts = Counter(each[: found.start()] for each in ids for found in _AFTER_PREFIX.finditer(each))
    common = sorted((prefix for prefix, count in counts.items() if 3 * count >= len(ids)), key=len)
    return list(dict.fromkeys([*common[:1], *common[1 - _MOST_GUESSES :]]))


def _by_group(connection: sa.Connection, ids: Sequence[str]) -> Cause:
    row = items.c
    members = (
        sa.select(row.group, sa.func.min(row.id)).where(HAS_GROUP, row.group.in_(ids)).group_by(row.group)
    )
    return Cause("a product's `group` in place of a variant's id", dict(connection.execute(members).all()))


def _by_fields(ids: Sequence[str], records: Sequence[ItemRecord]) -> Iterator[Cause]:
    """Ids that are something else of an item, such as its SKU."""
    fields: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for record in records:
        link = (record.url or "").partition("?")[0].rstrip("/")
        own = {f"the attribute {quoted(name)}": value for name, value in record.values().items()}
        own |= {
            "the title": record.title or "",
            "the link": link,
            "the end of the link": link.rpartition("/")[2],
        }
        for name, value in own.items():
            if isinstance(value, str | int | float) and not isinstance(value, bool) and value != "":
                fields[name].append((str(value).removesuffix(".0"), record.item))
    for name, values in fields.items():
        by_value = dict(values)
        if len(by_value) >= _NEARLY_ALL * len(values):  # or a stock of 17 would explain the id 17
            yield Cause(
                f"{name} in place of the id", {each: by_value[each] for each in ids if each in by_value}
            )
    stems = {_SUFFIX.sub("", each.item): each.item for each in records}
    text = "a suffix that only the catalogue has, such as a variant's"
    yield Cause(text, {each: stems[each] for each in ids if each in stems})
