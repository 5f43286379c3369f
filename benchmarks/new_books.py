"""Where a new book, with only a title and an author, comes in the lists of that author's readers.

It also measures what the books' texts add for those that few have rated.

.venv/bin/python benchmarks/new_books.py RATINGS.csv BOOKS.csv

The files are goodbooks-10k's, or like them: stars from 1 to 5, and books with a column `authors`.
"""

import statistics
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

import numpy as np
import sqlalchemy as sa
from harness import environment_for, parser_for, run, serving

from app.catalog.tables import items
from app.core.database import Database
from app.evaluation import sources
from app.ratings.tables import ratings
from models.data.dataset import Dataset
from models.data.options import TrainingOptions
from models.data.profile import Profile
from models.evaluation.intervals import UserScores, compare
from models.evaluation.scoring import list_scores
from models.evaluation.splitting import split_users
from models.training.trainer import train
from models.version.pages import Page

_RARE = 5
_PAIRS, _BOOKS, _HIGHLY, _N = 600, 3, 4, 1_000


def readers_by_author(url: str) -> dict[str, list[str]]:
    """Those who rated at least three of the author's books highly."""
    query = sa.select(ratings.c.user_id, items.c.subtitle).join(items, items.c.id == ratings.c.item_id)
    with closing(Database(url)) as database, database.read() as connection:
        rows = connection.execute(query.where(ratings.c.rating >= _HIGHLY, items.c.subtitle.is_not(None)))
        counts = Counter((user, authors.split(",")[0]) for user, authors in rows)
    readers = defaultdict(list)
    for (user, author), count in sorted(counts.items()):
        if count >= _BOOKS:
            readers[author].append(user)
    return readers


def compare_rare_books(url: str) -> None:
    with closing(Database(url)) as database:
        split, texts = split_users(*sources.read_database(database), seed=0), sources.stored_texts(database)
    scores = {name: UserScores(len(split.test)) for name in ("without", "with")}
    for own, source in zip(scores.values(), ({}, texts), strict=True):
        model = train(Dataset.of_ratings(split.ratings, source), TrainingOptions()).version
        is_rare = model.people < _RARE
        rare = set(model.items.at(np.flatnonzero(is_rare)))
        for place, user in enumerate(split.test):
            shown, hidden = user.cut(len(user) // 2)
            hidden = hidden.at(np.flatnonzero([item in rare for item in hidden.items]))
            listed = model.recommend(Profile(shown.as_dict()), Page(is_rare)).items
            own.add(place, list_scores(listed, hidden, split.scale))
    before, after = compare(scores, ("ndcg",), 0).values()
    print(
        f"nDCG@10 among books with under {_RARE} raters: {before['ndcg']:.3f} without texts, "
        f"{after['ndcg']:.3f} with; the difference is {after['ndcg_diff_low']:+.3f} to "
        f"{after['ndcg_diff_high']:+.3f}"
    )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("ratings", type=Path)
    parser.add_argument("books", type=Path)
    options, random = parser.parse_args(), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        environment = environment_for(url := f"sqlite:///{folder}/books.db")
        run(environment, "import", "ratings", options.ratings)
        run(environment, "import", "items", options.books, "--attributes", "all")
        run(environment, "train")
        compare_rare_books(url)
        readers = readers_by_author(url)
        pairs = [(author, user) for author, users in readers.items() for user in users]
        drawn = [pairs[n] for n in random.permutation(len(pairs))[:_PAIRS]]
        with serving(environment, "--no-worker") as api:

            def position(author: str, user: str) -> int:
                book = {"title": "The Winter Orchard", "attributes": {"authors": author}}
                api.put("/v1/items/new", json=book).raise_for_status()
                time.sleep(0.02)
                found = api.post("/v1/recommendations", json={"user": user, "n": _N}).json()[
                    "recommendations"
                ]
                return next((n for n, each in enumerate(found, 1) if each["item"] == "new"), _N + 1)

            own = [position(*pair) for pair in drawn]
            strangers = [(author, drawn[n - 1][1]) for n, (author, _) in enumerate(drawn)]
            others = [position(author, user) for author, user in strangers if user not in readers[author]]
    for name, found in (("The author's readers", own), ("Other readers", others)):
        share, median = statistics.mean(each <= 50 for each in found), statistics.median(found)
        print(f"{name}: in the first 50 for {share:.0%} of {len(found)}; median place {median:.0f}")


if __name__ == "__main__":
    main()
