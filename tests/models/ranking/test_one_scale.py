"""Every list is one order: its scores never rise, and its pages neither overlap nor skip."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
import pytest

from models.data.catalog import FirstRatings, LiveData
from models.data.profile import Profile
from models.ranking import candidates
from models.version.pages import Page
from tests.models.shops import GENRES, NOW, genre_of, site, text_of, viewing

PLACED = [f"{genre}-{series:02}-9" for genre in GENRES for series in (0, 3, 8)]
COUNTED = [f"new-{n:02}-0" for n in range(8)]
BARE = [f"{genre}-99-{n}" for genre in ("crime", "poetry", "new") for n in range(8)]
NEW = sorted(PLACED + COUNTED + BARE)


@dataclass(frozen=True)
class Catalogue:
    ids: tuple
    live: LiveData
    products = series = None

    @property
    def row_count(self):
        return len(self.ids)

    @property
    def new_rows(self):
        return np.arange(len(self.ids) - len(NEW), len(self.ids))

    def ids_at(self, rows):
        return [self.ids[row] for row in rows]

    def positions(self, ids):
        return np.array([self.ids.index(each) if each in self.ids else -1 for each in ids], np.int64)

    def rows_of(self, ids):
        return self.positions([each for each in ids if each in self.ids])

    def categories_of(self, item):
        return [genre_of(item)]

    def rows_in(self, categories):
        return np.flatnonzero([genre_of(each) in categories for each in self.ids])

    def rating_counts(self, rows):
        return np.zeros(len(rows))


def some(random, items, most):
    return random.choice(items, random.integers(1, most + 1), replace=False).tolist()


def any_catalogue(random, model):
    """Each kind of live data may be missing. Some trained items are young, and so are placed too."""
    catalog, scorers, live = Catalogue((*model.items.ids, *NEW), LiveData()), model.ranker.scorers, {}
    young = some(random, model.items.ids, 5)
    if random.random() < 0.7:
        ids = PLACED + young
        live["new_items"] = scorers["content"].place(catalog.positions(ids), list(map(text_of, ids)))
    if random.random() < 0.6:
        rows = catalog.positions(random.choice(COUNTED + PLACED[:4] + young, 200).tolist())
        live["counts"] = scorers["live"].count(random.integers(60, size=200), rows, NOW - np.arange(200))
    if random.random() < 0.4:
        rows, counts = np.sort(catalog.positions(some(random, NEW, 3))), np.array([3, 1, 9])
        counts = counts[: len(rows)]
        live["ratings"] = FirstRatings(rows, counts, 4.0 * counts, counts // 2, 50)
    return replace(catalog, live=LiveData(**live))


def any_profile(random, ids):
    """Nothing, one kind of history, or a mix. Its items are mostly of two genres."""
    tastes = some(random, GENRES, 2)
    items = partial(some, random, [each for each in ids if genre_of(each) in tastes or random.random() < 0.1])
    parts = {
        "ratings": {item: float(random.integers(1, 6)) for item in items(12)},
        "answers": {item: random.choice([None, 1.0, 5.0]) for item in items(4)},
        "picks": {item: bool(random.integers(2)) for item in items(6)},
        "interests": tastes,
        "events": viewing(*items(12)).events,
        "disliked": items(3),
        "excluded": items(3),
    }
    return Profile(**{name: parts[name] for name in random.permutation(list(parts))[: random.integers(5)]})


def any_filter(random, ids):
    choices = [
        np.ones(len(ids), np.bool_),
        random.random(len(ids)) < 0.9,
        random.random(len(ids)) < 0.3,
        np.array([genre_of(each) == "crime" for each in ids]),
        np.isin(ids, NEW),
    ]
    return choices[random.choice(len(choices), p=[0.4, 0.25, 0.15, 0.1, 0.1])]


@pytest.mark.parametrize("name", ["ratings", "mostly events"])
@pytest.mark.parametrize("kind", ["recommended", "similar", "similar for a person"])
@pytest.mark.parametrize("tier_size", [candidates.TIER_SIZE, 12])
def test_scores_never_rise_and_pages_neither_overlap_nor_skip(name, kind, tier_size, monkeypatch):
    monkeypatch.setattr(candidates, "TIER_SIZE", tier_size)
    model = site(name)
    for seed in range(20):
        random = np.random.default_rng([seed, tier_size, len(kind), len(name)])
        catalog = any_catalogue(random, model)
        profile = Profile() if kind == "similar" else any_profile(random, catalog.ids)
        cart = [] if kind == "recommended" else some(random, NEW if seed % 3 == 0 else catalog.ids, 3)
        ask = partial(model.similar, cart, profile=profile) if cart else partial(model.recommend, profile)
        page = Page(any_filter(random, catalog.ids), 1_000, catalog=catalog, may_name=None)

        whole, allowed = ask(page), catalog.ids_at(np.flatnonzero(page.eligible))
        assert sorted(whole.items) == sorted({*allowed} - profile.known - {*cart}), seed
        assert np.isfinite(whole.scores).all(), seed
        assert (np.diff(whole.scores) <= 0).all(), seed

        # Pages also end about where the shortlist does.
        ends = np.unique([0, 10, *random.integers(225, 275, 2), *random.integers(450, size=3), 450]).tolist()
        pages = [ask(replace(page, n=end - first, offset=first)) for first, end in pairwise(ends)]
        assert [item for each in pages for item in each.items] == whole.items, seed
        assert [score for each in pages for score in each.scores] == whole.scores, seed
