"""The kinds of file, with their fields and the headings that people give those."""

import re
from dataclasses import dataclass
from functools import cached_property

from app.imports.summary import KindName

DISTINCT_IDS = "SELECT count(DISTINCT user_id), count(DISTINCT item_id) FROM parsed"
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
