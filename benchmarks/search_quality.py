"""How well searches over HTTP find what people wanted: by judged queries, or by titles as they are typed.

.venv/bin/python benchmarks/search_quality.py judged ITEMS QUERIES.jsonl.gz [--events FILE] [--tantivy]
.venv/bin/python benchmarks/search_quality.py titles BOOKS.csv RATINGS

Each line of QUERIES has a `query`, its `relevant` items, and perhaps items that are `given` as the searcher's
views. BOOKS is goodbooks-10k's. Titles are of 500 of the 2,000 most rated books, up to a bracket or colon.
"""

import csv
import gzip
import json
import random
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

import numpy as np
import tantivy
from harness import environment_for, open_text, parser_for, run, serving

from models.training.measuring import ndcg

Search = Callable[..., list[str]]


def rows_of(path: Path) -> list[dict[str, str]]:
    with open_text(path) as file:
        return list(csv.DictReader(file))


@contextmanager
def ours(*commands: tuple[str | Path, ...]) -> Iterator[Search]:
    with tempfile.TemporaryDirectory() as folder:
        environment = environment_for(f"sqlite:///{folder}/search.db")
        for command in commands:
            run(environment, *command)
        with serving(environment, "--no-worker") as api:
            yield lambda **body: [
                each["item"] for each in api.post("/v1/search", json=body).raise_for_status().json()["items"]
            ]


def by_tantivy(items: list[dict[str, str]], *, fuzzy: bool) -> Search:
    """BM25 over English stems, where any word is enough."""
    schema = tantivy.SchemaBuilder().add_text_field("text", tokenizer_name="en_stem")
    index = tantivy.Index(schema.add_text_field("item", stored=True, tokenizer_name="raw").build())
    with index.writer(num_threads=1) as writer:
        for row in items:
            writer.add_document(
                tantivy.Document(item=row["item"], text=[row["title"], row.get("description", "")])
            )
    index.reload()
    searcher = index.searcher()

    def search(query: str, **_: object) -> list[str]:
        plain = "".join(each if each.isalnum() else " " for each in query.lower())
        parsed = index.parse_query(plain, ["text"])
        if fuzzy:
            parsed = parsed.or_should_match(
                index.parse_query(plain, ["text"], fuzzy_fields={"text": (False, 1, True)})
            )
        return [searcher.doc(address)["item"][0] for _, address in searcher.search(parsed, 10).hits]

    return search


def judged(name: str, search: Search, queries: Path) -> None:
    gains = defaultdict(list)
    with gzip.open(queries) as lines:
        for case in map(json.loads, lines):
            given, wanted = case.get("given", []), set(case["relevant"])
            for who, views in (("a stranger", []), ("with the given views", given))[: 1 + bool(given)]:
                found = search(query=case["query"], exclude=given, events=[{"item": each} for each in views])
                gains[who].append(ndcg(np.array([each in wanted for each in found], np.bool_), len(wanted)))
    for who, own in gains.items():
        print(f"{name}, {who}: nDCG@10 {fmean(own):.3f} over {len(own):,} queries")


def titles(books: Path, ratings: Path) -> None:
    named = {row["book_id"]: re.split(r"\s*[(:]", row["title"])[0].lower() for row in rows_of(books)}
    famous, chance = Counter(row["item"] for row in rows_of(ratings)).most_common(2_000), random.Random(0)
    columns, hits = "item=book_id,title=title,subtitle=authors", defaultdict(list)
    with ours(
        ("import", "ratings", ratings), ("import", "items", books, "--columns", columns), ("train",)
    ) as search:
        for title in (named[item] for item, _ in chance.sample(famous, 500) if len(named[item]) >= 8):
            at = chance.randrange(1, len(title) - 2)
            typed = {
                "First, for the whole title": (title, 1),
                "First, with a letter left out": (title[:at] + title[at + 1 :], 1),
                "First, with two letters swapped": (
                    title[:at] + title[at + 1] + title[at] + title[at + 2 :],
                    1,
                ),
                "In the first five, after twelve characters": (title[:12], 5),
            }
            for name, (query, n) in typed.items():
                hits[name].append(title in map(named.get, search(query=query, n=n)))
    for name, own in hits.items():
        print(f"{name}: {fmean(own):.1%} of {len(own)}")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("task", choices=["judged", "titles"])
    parser.add_argument("items", type=Path)
    parser.add_argument("file", type=Path, help="QUERIES or RATINGS")
    parser.add_argument("--events", type=Path, help="to train on")
    parser.add_argument("--tantivy", action="store_true", help="also measure tantivy's own ranking")
    options = parser.parse_args()
    if options.task == "titles":
        titles(options.items, options.file)
        return
    training = [("import", "events", options.events), ("train",)] if options.events else []
    with ours(("import", "items", options.items), *training) as search:
        judged("Foretaste", search, options.file)
    for name, fuzzy in (("Tantivy", False), ("Tantivy with slips", True)) if options.tantivy else ():
        judged(name, by_tantivy(rows_of(options.items), fuzzy=fuzzy), options.file)


if __name__ == "__main__":
    main()
