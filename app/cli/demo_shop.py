"""What the demo's film shop needs beside the ratings: placements, series, main genres and first trends."""

from collections import Counter
from typing import Any

import sqlalchemy as sa

from app.catalog.schemas import ItemPatch
from app.catalog.service import patch_items
from app.catalog.tables import items
from app.core.database import Database
from app.events.service import EventRow, write_events
from app.events.types import define_type
from app.placements.definitions import list_placements, write_placement
from app.placements.schemas import Placement
from app.ratings.tables import ratings

_TRENDING_RATINGS = 5_000
_PLACEMENTS: dict[str, dict[str, Any]] = {
    "home": {
        "variety": 0.3,
        "rotation": 0.7,
        "variants": [{"name": "varied", "share": 0.5}, {"name": "plain", "share": 0.5, "variety": 0}],
    },
    "because": {"kind": "because", "same": ["main_genre"]},
    "genre": {"kind": "segment", "by": "categories"},
    "recent": {"kind": "recent"},
    "trending": {"kind": "trending", "types": ["rated", "click", "purchase"]},
    "series": {
        "kind": "similar-items",
        "same": ["series"],
        "where": {"series": {"exists": True}},  # or all films in no series would be one series
        "exclude_events": [],
        "attributes": ["part"],
        "boost": [{"where": {"part": {"lte": part}}, "factor": 100} for part in range(1, 10)],  # in order
    },
    "search": {"kind": "search"},
    "companions": {"kind": "similar-items", "relation": "complements"},
    "similar": {"kind": "similar-items", "same": ["main_genre"]},
}
# MovieLens's ids, in the order of release.
_SERIES = {
    "Ace Ventura": (344, 19),
    "Alien": (1214, 1200, 1320, 1690),
    "Austin Powers": (1517, 2683, 5481),
    "Back to the Future": (1270, 2011, 2012),
    "Before": (215, 8638, 100714),
    "Bourne": (5418, 8665, 54286, 91535, 160438),
    "Bridget Jones": (4246, 8969),
    "Dark Knight": (33794, 58559, 91529),
    "Die Hard": (1036, 1370, 165, 53972, 100498),
    "Dollars": (2951, 3681, 1201),
    "Evil Dead": (4105, 1261, 1215),
    "Finding Nemo": (6377, 157296),
    "Ghostbusters": (2716, 2717),
    "Godfather": (858, 1221, 2023),
    "Halloween": (1982, 1983, 1984, 1985, 1986, 891, 2107),
    "Harry Potter": (4896, 5816, 8368, 40815, 54001, 69844, 81834, 88125),
    "Hobbit": (98809, 106489, 118696),
    "Hunger Games": (91500, 106487, 116823, 135133),
    "Ice Age": (5218, 44022, 69644, 95543),
    "Indiana Jones": (1198, 2115, 1291, 59615),
    "Iron Man": (59315, 77561, 102125),
    "Jurassic Park": (480, 1544, 4638, 117529),
    "Kill Bill": (6874, 7438),
    "Kung Fu Panda": (59784, 87222, 149406),
    "Lethal Weapon": (2000, 2001, 2002, 1918),
    "Lord of the Rings": (4993, 5952, 7153),
    "Mad Max": (3702, 3703, 3704, 122882),
    "Matrix": (2571, 6365, 6934),
    "Men in Black": (1580, 5459, 94777),
    "Mission: Impossible": (648, 3623, 45186, 91630, 111781),
    "Monsters, Inc.": (4886, 103141),
    "Nightmare on Elm Street": (1347, 1969, 1970, 1971, 1972, 1973, 366),
    "Ocean's": (4963, 8984, 53322),
    "Pirates of the Caribbean": (6539, 45722, 53125, 86880),
    "Rocky": (1954, 2409, 2410, 2411, 2412, 49651),
    "Scream": (1407, 1717, 3273),
    "Shrek": (4306, 8360, 53121, 78637),
    "Spider-Man": (5349, 8636, 52722),
    "Star Trek": (1371, 1374, 1375, 1376, 1373, 1372, 329, 1356, 2393, 5944),
    "Star Wars": (260, 1196, 1210, 2628, 5378, 33493, 122886),
    "Terminator": (1240, 589, 6537, 68791, 120799),
    "Three Colors": (307, 308, 306),
    "Toy Story": (1, 3114, 78499),
    "X-Men": (3793, 6333, 45499, 68319, 87232, 111362, 122924),
}


def open_shop(database: Database) -> None:
    """Add what is missing, to an earlier release's shop too. A placement that was edited stays as it is."""
    with database.write() as connection:
        revisions = {each.name: each.revision for each in list_placements(connection)}
        if not revisions:
            _start_trends(connection)
        if "series" not in revisions:
            define_type(connection, "view", "interest", public=True)
            _store_series(connection)
            _store_main_genres(connection)
        for name, fields in _PLACEMENTS.items():
            if revisions.get(name, 1) == 1:
                placement = Placement.model_validate({"public": True, "n": 12} | fields)
                write_placement(connection, name, placement)


def _start_trends(connection: sa.Connection) -> None:
    """The first trends are the newest ratings, as ignored events."""
    define_type(connection, "rated", "ignored", public=False)
    define_type(connection, "purchase", "interest", public=True)
    newest = sa.select(*ratings.c["user_id", "item_id", "timestamp"]).order_by(ratings.c.timestamp.desc())
    rows = connection.execute(newest.limit(_TRENDING_RATINGS))
    write_events(connection, [EventRow(user, item, "rated", time) for user, item, time in rows])


def _store_series(connection: sa.Connection) -> None:
    """As attributes too, since `same` and a card read only those."""
    films = [
        ItemPatch(item=str(film), series=name, volume=part, attributes={"series": name, "part": part})
        for name, ids in _SERIES.items()
        for part, film in enumerate(ids, 1)
    ]
    patch_items(connection, films)


def _store_main_genres(connection: sa.Connection) -> None:
    """A film's rarest. With so few users, what is like a famous film is otherwise just as famous."""
    rows = connection.execute(sa.select(*items.c["id", "categories"]))
    genres = {film: [each for each in own if each != "IMAX"] for film, own in rows}
    counts = Counter(each for own in genres.values() for each in own)
    films = [
        ItemPatch(item=film, attributes={"main_genre": min(own, key=counts.__getitem__)})
        for film, own in genres.items()
        if own
    ]
    patch_items(connection, films)
