"""Searches over HTTP in a large catalogue, each with a filter and two facets, and the index's cost.

.venv/bin/python benchmarks/search.py ITEMS.csv.gz QUERIES.jsonl.gz [--items 1000000] [--database FILE]

ITEMS has a column `title`, and each line of QUERIES a `query`. The titles are used again and again, each time
with an invented brand and model number. A third of the items are in groups of three. Half of the searchers
bring ten views. Requests come one after another. Training takes minutes, so `--database` keeps the file.
"""

import csv
import gzip
import json
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import cycle
from pathlib import Path
from sys import getsizeof
from typing import Any

import httpx
import numpy as np
import psutil
import tantivy
from harness import environment_for, parser_for, run, server_memory, serving, trained_database
from timing import seconds

from app.core.database import Database
from app.serving.documents import changed_documents
from app.serving.records import read_records
from models.scorers.text.coverage import Scope
from models.scorers.text.index import WordIndex
from models.scorers.text.matching import match
from models.scorers.text.synonyms import Synonyms
from models.scorers.text.words import Lexicon

_BRANDS, _CATEGORIES, _EVENTS_PER_ITEM, _TYPED = 50_000, 500, 3, 150
_COLUMNS = "--columns", "group=group", "--attributes", "all"
_RESTING_PERCENT = 15
_ASKED = {"where": {"stock": {"gt": 0}}, "facets": ["brand", "categories"]}


def invented_items(titles: list[str], count: int) -> Iterator[list[object]]:
    random = np.random.default_rng(0)
    syllables = np.array([first + second for first in "bdfgklmnprstvz" for second in "aeiou"])
    brands = ["".join(each).title() for each in random.choice(syllables, (_BRANDS, 4))]
    for number, title in zip(range(count), cycle(titles)):
        brand, group = brands[int(_BRANDS * random.random() ** 3)], f"g{number // 3}" * (number // 3 % 3 == 0)
        title = f"{brand} {title} {random.choice(syllables).upper()}{random.integers(100_000)}"
        barcode = str(4_000_000_000_000 + number)
        yield [
            f"p{number}",
            title,
            f"Aisle {number % _CATEGORIES}",
            group,
            brand,
            barcode,
            random.integers(5),
        ]


def fill(url: str, titles: list[str], count: int) -> None:
    environment, random = environment_for(url), np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:
        with (items := Path(folder, "items.csv")).open("w", newline="") as file:
            csv.writer(file).writerow(["item", "title", "categories", "group", "brand", "barcode", "stock"])
            csv.writer(file).writerows(invented_items(titles, count))
        chosen = random.permutation(count)[(count * random.random(_EVENTS_PER_ITEM * count) ** 3).astype(int)]
        lines = (f"u{n // 10},p{item},{1_700_000_000 + n}\n" for n, item in enumerate(chosen))
        (events := Path(folder, "events.csv")).write_text("user,item,timestamp\n" + "".join(lines))
        print(f"Importing items: {run(environment, 'import', 'items', items, *_COLUMNS)}")
        run(environment, "import", "events", events)


def timed(name: str, work: Callable[[Any], object], cases: Iterable[Any]) -> None:
    times = []
    for case in cases:
        began = time.perf_counter()
        work(case)
        times.append(1000 * (time.perf_counter() - began))
    cells = " | ".join(f"{each:.1f} ms" for each in np.percentile(times, [50, 99, 100]))
    print(f"| {name} | {len(times):,} | {cells} |", flush=True)


def await_rest() -> None:
    (server,) = psutil.Process().children()
    while server.cpu_percent(interval=2) > _RESTING_PERCENT:
        pass


def over_http(url: str, queries: list[str], count: int) -> None:
    random, began = np.random.default_rng(0), time.perf_counter()

    def bodies(texts: Iterable[str]) -> list[dict[str, object]]:
        views = ([{"item": f"p{item}"} for item in random.integers(count, size=n)] for n in cycle((0, 10)))
        return [{"query": text, "events": own, **_ASKED} for text, own in zip(texts, views, strict=False)]

    with serving(environment_for(url), "--no-worker") as api:
        print(f"From start to ready: {time.perf_counter() - began:.1f} s; {server_memory()}")
        print(f"Placing the newest items took another {seconds(await_rest):.0f} s.\n")

        def search(body: dict[str, object]) -> httpx.Response:
            return api.post("/v1/search", json=body).raise_for_status()

        def change_and_find(number: int) -> None:
            title = f"Zyxx{time.time_ns()}"
            api.patch(f"/v1/items/p{number}", json={"subtitle": title}).raise_for_status()
            if search({"query": title}).json()["items"][0]["item"] != f"p{number}":
                raise SystemExit("A changed item was not found.")

        print("| Searches | Count | Median | p99 | Slowest |\n|---|---|---|---|---|")
        timed("The first, which prepares its facets", search, bodies(queries[:1]))
        if not all(search({"query": "a", **_ASKED}).json()["facets"].values()):
            raise SystemExit("The filter leaves nothing, or a facet is empty.")
        timed("Whole queries", search, bodies(queries))
        typed = (text[:end] for text in queries[:_TYPED] for end in range(1, len(text) + 1))
        timed("The same, after each key", search, bodies(typed))
        timed("An empty query", search, bodies([""] * 100))
        timed("Changing an item, and finding it", change_and_find, range(40))


def engines(url: str, queries: list[str]) -> None:
    """In one process, without ranking. Filters, groups and facets need every match, and not just the best."""
    with closing(Database(url)) as database, database.read() as connection:
        records = read_records(connection, -1, described=True)
    began, index = time.perf_counter(), WordIndex()
    documents = changed_documents(index, ((row, None, each) for row, each in enumerate(records)))
    index = index.updated(documents, len(records))
    took = time.perf_counter() - began
    parts = [own for each in index.segments for own in vars(each).values()]
    size = sum(
        each.nbytes if isinstance(each, np.ndarray) else sum(map(getsizeof, each), getsizeof(each))
        for each in parts
    )
    print(f"\nOur index: {took:.1f} s, {size / 2**20:.0f} MB, {len(index.segments[0].words):,} words")

    builder = tantivy.SchemaBuilder().add_text_field("text", tokenizer_name="en_stem")
    schema = builder.add_unsigned_field("row", fast=True).build()
    with tempfile.TemporaryDirectory() as folder:
        began, theirs = time.perf_counter(), tantivy.Index(schema, folder)
        with theirs.writer(num_threads=1) as writer:
            for row, values, codes in changed_documents(
                index, ((n, None, own) for n, own in enumerate(records))
            ):
                document = tantivy.Document(text=[text for _, text in (*values, *codes)])
                document.add_unsigned("row", row)
                writer.add_document(document)
        theirs.reload()
        size = sum(path.stat().st_size for path in Path(folder).iterdir())
        print(f"Tantivy's: {time.perf_counter() - began:.1f} s, {size / 2**20:.0f} MB\n")
        searcher, rows = theirs.searcher(), np.ones(len(records), np.bool_)

        def by_tantivy(text: str, *, whole: bool, fuzzy: bool) -> object:
            plain = "".join(each if each.isalnum() else " " for each in text.lower())
            slips = {"text": (False, 1, True)} if fuzzy else {}
            query = theirs.parse_query(plain, ["text"], fuzzy_fields=slips, conjunction_by_default=True)
            found: Any = searcher.search(query, 10)  # its stubs lack `count`
            if whole and found.count > 10:
                found = searcher.search(query, found.count)
            return searcher.fast_field_values("row", [address for _, address in found.hits])

        lexicon, scope = Lexicon(index, Synonyms()), Scope(rows, index.weights({}, None))
        match("warm upp", lexicon, scope, rows)
        print("| Matching alone | Count | Median | p99 | Slowest |\n|---|---|---|---|---|")
        firsts = [text.split()[0] for text in queries[:_TYPED]]
        for name, texts in (("whole queries", queries), ("first words", firsts)):
            timed(
                f"Ours, {name}: all matches, with slips",
                lambda text: match(text, lexicon, scope, rows),
                texts,
            )
            timed(f"Tantivy, {name}: the best ten", partial(by_tantivy, whole=False, fuzzy=False), texts)
            timed(
                f"Tantivy, {name}: all matches, with slips",
                partial(by_tantivy, whole=True, fuzzy=True),
                texts,
            )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("titles", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--database", type=Path, help="made if it is missing; else of the same --items")
    parser.add_argument("--engines", action="store_true", help="compare with tantivy, instead of using HTTP")
    options = parser.parse_args()
    with gzip.open(options.titles, "rt") as items, gzip.open(options.queries) as lines:
        titles = [row["title"] for row in csv.DictReader(items)]
        queries = [json.loads(line)["query"] for line in lines]
    with trained_database(options.database, fill, titles, options.items) as url:
        if options.engines:
            engines(url, queries)
        else:
            over_http(url, queries, options.items)


if __name__ == "__main__":
    main()
