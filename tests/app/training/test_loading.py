import random

import pytest

from app.core.errors import NoRatings
from app.ratings.tables import ratings
from app.training import interactions, loading
from models.data.profile import DAY
from tests.app.support import load_dataset, load_ratings, store_ratings


class RecordingBuilder(loading.RatingsBuilder):
    def __init__(self, seen):
        super().__init__()
        self.seen = seen

    def add_user(self, item_ids, values, asked):
        self.seen.append(list(zip(item_ids, values, strict=True)))
        super().add_user(item_ids, values, asked)


@pytest.mark.parametrize("page_ratings", [1, 7, 10_000])
def test_each_user_arrives_whole_and_in_order_of_id(database, monkeypatch, page_ratings):
    ids = ["007", "7", "B", "a", "a,b", "a b/c", "é", "映画", "😀", '"', "NULL"]
    rng = random.Random(0)
    rows = [
        (user, item, round(rng.uniform(-10, 10), 6))
        for user in rng.sample(ids, len(ids))
        for item in rng.sample(ids, rng.randint(1, len(ids)))
    ]
    store_ratings(database, rows, scale=(-10, 10, None))
    seen = []
    monkeypatch.setattr(loading, "PAGE_RATINGS", page_ratings)
    monkeypatch.setattr(loading, "RatingsBuilder", lambda: RecordingBuilder(seen))

    load_ratings(database)

    assert seen == [sorted((i, r) for u, i, r in rows if u == user) for user in sorted(ids)]


def test_an_empty_table_says_how_to_add_ratings(database):
    with pytest.raises(NoRatings, match="foretaste import ratings"):
        load_ratings(database)


@pytest.mark.parametrize(("most", "expected"), [(100, "dca"), (2, "ca")])
def test_the_log_has_the_newest_volunteered_ratings_in_order_without_dislikes(
    database, monkeypatch, most, expected
):
    monkeypatch.setattr(interactions, "MOST_TIMED_RATINGS", most)
    store_ratings(database, [("ada", item, 1 if item == "e" else 5) for item in "abcdef"])
    with database.write() as connection:
        for day, item in enumerate("edcba", 1):
            values = {"timestamp": day * DAY, "source": "questionnaire" if item == "b" else None}
            connection.execute(ratings.update().filter_by(item_id=item).values(values))
    data = load_dataset(database)
    assert "".join(data.items.at(data.log.sample.items)) == expected
    assert len(data.ratings) == 6
