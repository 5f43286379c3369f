"""Pages, rotation, segments and audiences in a book shop.

.venv/bin/python benchmarks/visits.py TRAIN.csv TEST.csv BOOKS.csv [--only PART]

The files are goodbooks-10k's, or like them: stars from 1 to 5, with other users in the second, and books
with a column `authors`. The part `pages` needs wrk. The part `million` copies users until there are so many.
"""

import csv
import random
import sqlite3
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import httpx
from harness import environment_for, open_text, parser_for, run, serving
from wrk import during

_PARTS = ("pages", "rotation", "segments", "audience", "million")
_ROUNDS, _SECONDS, _CONNECTIONS = 5, 3, 16
_HOME = {
    "for-you": {},
    "because": {"kind": "because"},
    "authors": {"kind": "segment", "by": "authors"},
    "recent": {"kind": "recent"},
    "trending": {"kind": "trending"},
}
_VISITS, _GIVEN, _READERS, _AUTHORS = 5, 10, 300, 20


class Shop:
    def __init__(self, folder: Path, train: Path, test: Path, books: Path) -> None:
        self.folder, self.environment = folder, environment_for(f"sqlite:///{folder}/books.db")
        self.rated, self.held_out = _ratings(train), _ratings(test)
        with books.open(encoding="utf-8") as file:
            self.authors = {row["book_id"]: row["authors"].split(", ")[0] for row in csv.DictReader(file)}
        with (authors := folder / "authors.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("item", "authors"), *self.authors.items()])
        run(self.environment, "import", "ratings", train)
        run(self.environment, "import", "items", books)
        run(self.environment, "import", "items", authors, "--attributes", "all")
        run(self.environment, "train")

    def readers(self) -> list[tuple[list[dict[str, Any]], set[str]]]:
        """Held-out people: ten of their ratings, and their other likes."""
        found, chance = [], random.Random(0)
        for own in [each for each in self.held_out.values() if len(each) > 2 * _GIVEN][:_READERS]:
            given = chance.sample(sorted(own), _GIVEN)
            liked = {item for item, stars in own.items() if stars >= 4}.difference(given)
            found.append(([{"item": item, "rating": own[item]} for item in given], liked))
        return found


def _ratings(path: Path) -> dict[str, dict[str, float]]:
    found = defaultdict[str, dict[str, float]](dict)
    with open_text(path) as file:
        for row in csv.DictReader(file):
            found[row["user"]][row["item"]] = float(row["rating"])
    return found


def _post(api: httpx.Client, path: str, **body: Any) -> Any:
    return api.post(f"/v1/{path}", json=body).raise_for_status().json()


def pages(shop: Shop, api: httpx.Client) -> None:
    users, chance, books = sorted(shop.rated)[:1_000], random.Random(0), sorted(shop.authors)
    views = [
        {"user": user, "item": item, "type": "view"} for user in users for item in chance.sample(books, 8)
    ]
    _post(api, "events", events=views)
    for name, fields in _HOME.items():
        api.put(f"/v1/admin/placements/{name}", json=fields).raise_for_status()
    api.put("/v1/admin/placements/rotating", json={"rotation": 0.7}).raise_for_status()
    time.sleep(2)
    rows = _post(api, "pages", user=users[0], placements=[*_HOME])["rows"]
    print("The page's rows have", [len(row["items"]) for row in rows], "items.")
    asked: dict[str, tuple[str, list[object]]] = {
        "One list": ("placements/for-you", [{"user": user} for user in users]),
        "One list with rotation": ("placements/rotating", [{"user": user} for user in users]),
        "A page of five rows": ("pages", [{"user": user, "placements": [*_HOME]} for user in users]),
    }
    rates, times = (defaultdict[str, list[float]](list) for _ in range(2))
    for _ in range(_ROUNDS):
        for name, (path, bodies) in asked.items():
            for connections, found in ((_CONNECTIONS, rates), (1, times)):
                load = during(partial(time.sleep, _SECONDS), f"{api.base_url}/v1/{path}", bodies, connections)
                found[name].append(load.rate)
                while not api.get("/v1/admin/placements/for-you/report").json()["up_to_date"]:
                    pass
    for name in asked:
        rate, alone = statistics.median(rates[name]), statistics.median(times[name])
        costs = statistics.median(rates["One list"]) / rate, statistics.median(times["One list"]) / alone
        print(f"{name}: {rate:,.0f} a second ({costs[0]:.2f}); alone {1000 / alone:.2f} ms ({costs[1]:.2f})")


def rotation(shop: Shop, api: httpx.Client) -> None:
    readers = shop.readers()
    for strength in (0, 0.3, 0.7, 1):
        api.put(f"/v1/admin/placements/r{strength}", json={"rotation": strength}).raise_for_status()
        shown, hits, found = [], defaultdict(list), []
        for number, (ratings, liked) in enumerate(readers):
            ask = partial(_post, api, f"placements/r{strength}", user=f"reader-{number}", ratings=ratings)
            lists = [{each["item"] for each in ask()["items"]} for _ in range(_VISITS)]
            shown.append(len(everything := set().union(*lists)))
            found.append(len(everything & liked))
            for visit, own in enumerate(lists):
                hits[visit].append(len(own & liked))
        by_visit = ", ".join(f"{statistics.mean(own):.2f}" for own in hits.values())
        print(
            f"Rotation {strength}: {statistics.mean(shown):.1f} books in {_VISITS} visits, of which "
            f"{statistics.mean(found):.2f} were liked. Liked in each visit: {by_visit}"
        )


def segments(shop: Shop, api: httpx.Client) -> None:
    sizes, figures = Counter(shop.authors.values()), defaultdict(list)
    for ratings, liked in shop.readers():
        for name, body in (("A reader's", {"ratings": ratings}), ("A stranger's", {})):
            found = _post(api, "segments", by="authors", n=3, **body)["segments"]
            wanted = {shop.authors[item] for item in liked}
            figures[name].append(
                (statistics.mean(each["value"] in wanted for each in found), sizes[found[0]["value"]])
            )
    for name, own in figures.items():
        share, size = statistics.mean(each[0] for each in own), statistics.median(each[1] for each in own)
        print(f"{name} top three authors: {share:.0%} wrote another liked book. The first has {size:.0f}.")


def audience(shop: Shop, api: httpx.Client) -> None:
    readers = defaultdict(set)
    for user, own in shop.rated.items():
        for item in own:
            readers[shop.authors[item]].add(user)
    known = sorted(author for author, users in readers.items() if len(users) >= 200)
    shares, usual = [], []
    for author in random.Random(0).sample(known, _AUTHORS):
        book = {"title": "The Winter Orchard", "subtitle": author, "attributes": {"authors": author}}
        api.put("/v1/items/new", json=book).raise_for_status()
        job = _post(api, "admin/audiences", items=["new"])["id"]
        while api.get(f"/v1/admin/jobs/{job}").json()["status"] in ("queued", "running"):
            time.sleep(0.2)
        found = api.get(f"/v1/admin/audiences/{job}?n=200").raise_for_status().json()["users"]
        shares.append(statistics.mean(each["user"] in readers[author] for each in found))
        usual.append(len(readers[author]) / len(shop.rated))
    print(
        f"Of the audience of 200 for a new book, {statistics.mean(shares):.0%} had read its author (at least "
        f"{min(shares):.0%}), and {statistics.mean(usual):.0%} of all users had."
    )


def million(shop: Shop, environment: Mapping[str, str]) -> None:
    """Each further user has ten of a real one's ratings."""
    chance = random.Random(0)
    real = [list(own.items()) for own in shop.rated.values()]
    count = len(shop.rated)
    (book := shop.folder / "book.csv").write_text(
        "item,title,authors\nlate,The Winter Orchard,Stephen King\n"
    )
    run(environment, "import", "items", book, "--attributes", "all")
    for wanted in (100_000, 1_000_000):
        with closing(sqlite3.connect(shop.folder / "books.db")) as connection, connection:
            samples = (
                (n, chance.sample(own := chance.choice(real), min(10, len(own))))
                for n in range(count, wanted)
            )
            rows = ((f"copy-{n:07}", item, stars) for n, own in samples for item, stars in own)
            connection.executemany("INSERT INTO ratings (user_id, item_id, rating) VALUES (?, ?, ?)", rows)
        count = wanted
        for name, item in (("a new book", "late"), ("a trained book", "72")):
            cost = run(environment, "export", "audience", shop.folder / "audience.csv", "--items", item)
            print(f"An audience from {wanted:,} users for {name}: {cost}", flush=True)


def main() -> None:
    parser = parser_for(__doc__)
    for name in ("train", "test", "books"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", choices=_PARTS, action="append")
    options = parser.parse_args()
    parts = options.only or _PARTS
    with tempfile.TemporaryDirectory() as folder:
        shop = Shop(Path(folder), options.train, options.test, options.books)
        with serving(shop.environment) as api:
            for part in (rotation, segments, audience, pages):
                if part.__name__ in parts:
                    part(shop, api)
        if "million" in parts:
            million(shop, shop.environment)


if __name__ == "__main__":
    main()
