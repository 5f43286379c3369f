"""The kinds of file. Here are their fields, what people call those, and what each kind gives the pipeline."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any

from sqlalchemy import Connection

from app.events.service import add_items
from app.imports.summary import KindName, Summary

DISTINCT_IDS = "SELECT count(DISTINCT user_id), count(DISTINCT item_id) FROM parsed"
_CHUNK_BYTES = 2_000_000
_MOST_KNOWN_ITEMS = 1_000_000
_USERS = "user customer member reviewer rater client account person visitor profile reader player shopper"
_ITEMS = "item product movie film book anime business article song track game joke recipe beer course show"

# Files of every kind have such columns, so these fields neither tell a header nor make a file ambiguous.
INCIDENTAL = {"description", "attributes", "meaning", "role", "order", "group", "series", "volume"}
# Elsewhere than in an export these headings may mean anything, as a `group` of Dairy or a `volume` of 500 ml.
ONLY_IF_CHOSEN = {"meaning", "role", "group", "series", "volume"}
EXPORTED_EVENTS = ["user", "item", "type", "timestamp", "value", "id", "recommendation"]


def _ids(things: str) -> str:
    return " ".join(thing + suffix for thing in things.split() for suffix in ("id", "no", "number", "key"))


def plain_name(name: str) -> str:
    """Normalise a heading.

    `User-ID`, `userId` and RecBole's `user_id:token` are one name; so are `rating` and `Rating (1-5)`.
    """
    return re.sub(r"\([^()]*\)$|:(token|float)(_seq)?$|[\W_]", "", name.strip().casefold())


@dataclass(frozen=True)
class Kind:
    name: KindName
    required: tuple[str, ...]
    # Each field's names in tiers. An earlier tier wins; two names of one tier are ambiguous.
    tiers: dict[str, tuple[str, ...]]

    @cached_property
    def _meanings(self) -> dict[str, tuple[str, int]]:
        meanings: dict[str, tuple[str, int]] = {}
        for own, tiers in self.tiers.items():
            for tier, names in enumerate((plain_name(own), *tiers)):
                for name in names.split():
                    meanings.setdefault(name, (own, tier))
        return meanings

    def meaning(self, name: str) -> tuple[str, int] | None:
        """The field that a column's name stands for, and the name's tier."""
        return self._meanings.get(plain_name(name))

    def fields_of(self, names: list[str]) -> list[str]:
        return [meaning[0] for meaning in map(self.meaning, names) if meaning]

    def is_header(self, cells: list[str]) -> bool:
        if self is USERS:  # any other heading is a trait's
            return "user" in self.fields_of(cells) and sum(map(bool, cells)) > 1
        return len(set(self.fields_of(cells)) - INCIDENTAL) >= max(2, len(self.required))


RATINGS = Kind(
    "ratings",
    ("user", "item", "rating"),
    {
        "user": ("userid", f"{_ids(_USERS)} uid", f"{_USERS} users username", "email profilename authorid"),
        "item": (
            "itemid",
            f"{_ids(_ITEMS)} iid asin isbn sku",
            f"{_ITEMS} items parentasin isbn13 artistid placeid hotelid restaurantid gmapid videoid",
            "title itemname productname movietitle booktitle",
        ),
        "rating": (
            "ratings stars star score overall starrating bookrating movierating userrating myrating myscore "
            "ratingvalue reviewscore reviewrating reviewoverall overallrating",
            "rate grade vote value preference liked",
        ),
        "timestamp": (
            "unixreviewtime unixtime unixtimestamp ratedat ratedon ratingdate daterated ts tstamp epoch",
            "datetime date reviewdate",
            "time reviewtime updatedat dateupdated modifiedat",
            "createdat created dateadded",
        ),
    },
)
EVENTS = Kind(
    "events",
    ("user", "item"),
    {
        "user": (*RATINGS.tiers["user"], f"{_ids('session anonymous distinct')} session"),
        "item": (*RATINGS.tiers["item"][:3], "itemcode productcode stockcode", *RATINGS.tiers["item"][3:]),
        "type": ("eventtype", "event eventname action actiontype interaction behavior behaviortype activity"),
        "timestamp": (
            "eventtime eventtimestamp occurredat unixtime unixtimestamp ts tstamp epoch",
            "datetime date eventdate invoicedate orderdate purchasedate transactiondate",
            "time",
            "createdat created playedat listenedat watchedat viewedat clickedat purchasedat orderedat",
        ),
        "value": ("eventvalue", "quantity qty", "amount price unitprice revenue duration"),
        "id": ("eventid",),
        "recommendation": ("recommendationid",),
        "order": (_ids("order"), _ids("basket invoice receipt transaction"), "basket invoice receipt"),
        "meaning": (),  # of the type, as is the role
        "role": (),
    },
)
ITEMS = Kind(
    "items",
    ("item",),
    {
        "item": ("itemid", _ids(_ITEMS), "id iid tconst", "asin sku", "isbn parentasin product", "handle"),
        "title": (
            "name booktitle movietitle producttitle productname itemname primarytitle",
            "originaltitle movie film book",
        ),
        "subtitle": ("author authors bookauthor artist brand", "year releaseyear startyear", "vendor"),
        "url": ("link producturl itemurl permalink", "imdburl website"),
        "image_url": (
            "image img imgurl imurl imagelink imageurlm",
            "poster posterurl cover coverurl thumbnail",
            "imagesrc images",
        ),
        "categories": ("genres", "category genre", "tags"),
        "hidden": (),
        "deleted": (),
        "description": (
            "desc productdescription itemdescription longdescription descriptionhtml",
            "body bodyhtml",
            "summary overview synopsis plot blurb abstract shortdescription",
        ),
        "attributes": (),
        "group": (),
        "series": (),
        "volume": (),
    },
)
USERS = Kind(
    "users",
    ("user",),
    {
        "user": ("userid", f"{_ids(_USERS)} uid", "id", f"{_USERS} username", "email emailaddress"),
        "attributes": ("traits",),
    },
)


def is_export(kind: Kind, headings: list[str]) -> bool:
    """Whether these are the headings of one of Foretaste's own. Some are written only where needed."""
    if kind is ITEMS:
        return {"item", "hidden", "deleted", "attributes", "group", "series", "volume"} <= {*headings}
    count = len(EXPORTED_EVENTS)
    return headings[:count] == EXPORTED_EVENTS and {*headings[count:]} <= {"order", "meaning", "role"}


@dataclass(frozen=True)
class Checked:
    """A file's good rows. A chunk is merged in one transaction, for which other writers wait."""

    summary: Summary
    chunks: Iterator[tuple[int, bytes]]  # each with its number of entries
    entries: int
    begin: Callable[[Connection], None] = lambda _: None  # in the transaction that commits to the import
    counts: Counter[str] = field(default_factory=Counter)  # of good rows that need no writing


@dataclass
class Writer(ABC):
    """Writes one import's chunks under the state's lock, or in a dry run only counts what that would do.

    It remembers the items that it added, so it must not outlive a rollback.
    """

    import_id: int | None  # None in a dry run
    source: str = ""
    mirrors: bool = False
    _known: set[str] = field(default_factory=set)

    @abstractmethod
    def decode(self, data: bytes) -> Any:
        """This needs no lock."""

    @abstractmethod
    def write(self, connection: Connection, chunk: Any) -> Counter[str]: ...

    def apply(self, connection: Connection, chunk: Any, erased: set[str]) -> Counter[str]:
        """Erased users' rows count as stale, as the erasure came after the file."""
        if not isinstance(chunk, LineChunk) or not erased or erased.isdisjoint(chunk.users):
            return self.write(connection, chunk)
        rest = [*compress(chunk.data.splitlines(keepends=True), (user not in erased for user in chunk.users))]
        counts = self.write(connection, self.decode(b"".join(rest))) if rest else Counter()
        return counts + Counter(stale=len(chunk) - len(rest))

    def add_items(self, connection: Connection, ids: Iterable[str]) -> None:
        """Add those that the catalogue lacks. It never removes a row, so each is tried once."""
        if unknown := set(ids) - self._known:
            add_items(connection, unknown)
            if len(self._known) < _MOST_KNOWN_ITEMS:
                self._known |= unknown


class LineChunk:
    """Lines that begin with a user, with tabs between their cells. No id can hold one.

    They are kept as columns, because new rows need no object for each.
    """

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.cells: list[Any] = data.decode().replace("\n", "\t").split("\t")
        self.cells.pop()
        self.width = data.count(b"\t", 0, data.find(b"\n")) + 1
        self.users: list[str] = self.cells[:: self.width]
        self.items: list[str] = self.cells[1 :: self.width]

    def __len__(self) -> int:
        return len(self.users)


def split_lines(lines: bytes) -> Iterator[tuple[int, bytes]]:
    start = 0
    while start < len(lines):
        end = lines.find(b"\n", start + _CHUNK_BYTES) + 1 or len(lines)
        yield lines.count(b"\n", start, end), lines[start:end]
        start = end
