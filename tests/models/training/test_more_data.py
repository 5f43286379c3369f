"""A little more data of any kind makes no kind of list clearly worse, for people who are not in the store."""

from collections import defaultdict
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest

from models.data.profile import Profile
from models.training.cases import Case
from models.training.measuring import scores, served
from models.training.trainer import train
from tests.models import shops
from tests.models.shops import BESTSELLERS, BOOKS, LATELY, Store, as_ratings, crawl, people, site
from tests.models.support import page

OBSCURE = [item for item in BOOKS if item.endswith("-14-3")][:3]
SEQUELS = [f"{genre}-{series:02}-7" for genre in shops.GENRES for series in range(5)]

# The store, and what is added to it. A name stands for a site that has both already.
ADDITIONS = {
    "one click": ("ratings", Store(events=(("someone", BOOKS[5], LATELY),))),
    "hundreds of clicks": ("ratings", "mostly ratings"),
    "a few ratings": ("events", "mostly events"),
    "a few ratings with times": ("events", as_ratings(people(10, 2), timed=True)),
    "items with one view": (
        "events",
        Store(events=tuple((f"p1-{n}", item, LATELY) for n, item in enumerate(SEQUELS))),
    ),
    "a crawler beside ratings": ("ratings", crawl(BOOKS + OBSCURE * 200, 5_000)),
    "a crawler beside events": ("events", crawl(BOOKS + OBSCURE * 200, 5_000)),
}
CRAWLED = [name for name in ADDITIONS if "crawler" in name]


@cache
def trained(name, seed):
    """A site, or one of the additions."""
    if name in shops.SITES and seed == shops.OPTIONS.seed:
        return site(name)
    base, more = ADDITIONS.get(name, (name, Store()))
    if isinstance(more, str):
        return trained(more, seed)
    data, options = (shops.SITES[base]() + more).dataset(), replace(shops.OPTIONS, seed=seed)
    return train(data, options).version.with_scale(shops.SCALE)


def grown(name):
    return trained(name, shops.OPTIONS.seed)


@cache
def cases():
    """Each person shows the start of their history, and wants what they liked later."""
    found = defaultdict(list)
    for person in people(120, 9):
        first, liked = person.choices[:5], person.liked
        requests = {
            "ratings": Profile({item: value for item, value, _ in first}),
            "picks": shops.picking(*liked[:3]),
            "one_view": shops.viewing(*liked[:1]),
            "several_views": shops.viewing(*(item for item, *_ in first)),
            "similar": shops.picking(*liked[:1]),
        }
        for kind, profile in requests.items():
            if wanted := frozenset(liked) - profile.known:
                found[kind].append(Case(kind, 0.0, profile, wanted))
    return found


@cache
def ndcg(model):
    return {kind: scores(partial(served, model), own)[:, 0] for kind, own in cases().items()}


@pytest.mark.parametrize("name", ADDITIONS)
def test_no_kind_of_list_gets_clearly_worse(name):
    """Clearly is by more than a twentieth, and beyond that by two standard errors."""
    before, after, worse = ndcg(site(ADDITIONS[name][0])), ndcg(grown(name)), {}
    for kind, own in before.items():
        assert own.mean() > 0.2, kind
        losses = own - after[kind]
        if losses.mean() > own.mean() / 20 + 2 * losses.std() / len(own) ** 0.5:
            worse[kind] = own.mean(), after[kind].mean()
    assert not worse


@pytest.mark.parametrize("name", CRAWLED)
def test_a_crawler_does_not_lead_a_strangers_list(name):
    """It left a thousand ids on each of three items, and ten on every other book."""
    model = grown(name)
    assert set(model.recommend(Profile(), page(model)).items) <= set(BESTSELLERS)


@pytest.mark.parametrize("name", ADDITIONS)
def test_entries_keep_their_reasons(name):
    """Over three seeds, because the seed alone, or another processor's rounding, moves a share by a fifth."""

    def explained(name):
        models, asked = [trained(name, seed) for seed in range(3)], cases()["several_views"][:30]
        lists = (model.recommend(each.profile, page(model)) for model in models for each in asked)
        return np.mean([bool(own) for each in lists for own in each.because])

    assert explained(name) > 0.8 * explained(ADDITIONS[name][0]) > 0.2
