"""A list follows what the person shows, whichever kind of data the site has."""

from collections import Counter

import numpy as np
import pytest

from models.data.profile import Profile
from models.ranking.order import Ranked
from models.ranking.tastes import in_proportion
from tests.models.shops import BOOKS, GENRES, SITES, WAYS, genre_of, site, viewing
from tests.models.support import page

each_site = pytest.mark.parametrize("name", SITES)
each_way = pytest.mark.parametrize("way", WAYS)
PAIRS = [(first, second) for first in GENRES for second in GENRES if first != second][::2]


def books(genre, count):
    return [f"{genre}-{series:02}-0" for series in range(count)]


def genres(name, profile):
    model = site(name)
    return Counter(map(genre_of, model.recommend(profile, page(model)).items))


@each_site
def test_a_stranger_gets_the_bestsellers(name):
    """So these are what a first click has to displace."""
    assert genres(name, Profile())["bestseller"] >= 8


@each_site
@each_way
def test_from_the_first_item_the_list_is_of_its_kind(name, way):
    firsts = [f"{genre}-{series:02}-0" for genre in GENRES for series in (0, 4, 9, 14)]
    found = [genres(name, WAYS[way](item))[genre_of(item)] for item in firsts]
    assert np.mean(found) > 5
    assert min(found) >= 3


@each_site
@each_way
def test_eight_of_one_taste_and_two_of_another_give_some_of_each(name, way):
    """Among the first ten entries that are no bestsellers, which belong to neither."""
    model, found = site(name), []
    for major, minor in PAIRS:
        many, few = books(major, 8), books(minor, 2)
        profile = WAYS[way](*many[:2], few[0], *many[2:5], few[1], *many[5:])
        listed = [genre_of(each) for each in model.recommend(profile, page(model, 22)).items if each in BOOKS]
        found.append((listed[:10].count(major), listed[:10].count(minor)))
    of_major, of_minor = np.transpose(found)
    assert (of_major > of_minor).all(), found
    assert (of_minor >= 1).mean() >= 0.8, found


@each_site
def test_later_clicks_count_for_more(name):
    """The same clicks, in both orders."""
    leads = []
    for first, second in PAIRS:
        forward = genres(name, viewing(*books(first, 5), *books(second, 5)))
        backward = genres(name, viewing(*books(second, 5), *books(first, 5)))
        leads.append(forward[second] - backward[second] + backward[first] - forward[first])
    assert min(leads) >= 0, leads
    assert np.mean(leads) >= 2, leads


@each_site
def test_what_comes_again_by_habit_gives_no_place_to_a_taste(name):
    model, own, others = site(name), books("crime", 6), books("cooking", 6)
    query = model.scoring(viewing(*own, *others)).query

    def shared_out(items):
        ranked = Ranked(model.items.positions(items).astype(np.int64), -np.arange(float(len(items))))
        return model.items.at(in_proportion(query, model.ranker.embeddings, ranked).items)

    assert shared_out(own + others) == own + others
    sequels = [item[:-1] + "1" for item in own + others]
    assert shared_out(sequels) != sequels


@each_site
def test_pages_agree_where_tastes_share_a_list(name):
    model, profile = site(name), viewing(*books("crime", 6), *books("cooking", 3))
    pages = [model.recommend(profile, page(model, 3, offset=first)).items for first in range(0, 120, 3)]
    assert [item for own in pages for item in own] == model.recommend(profile, page(model, 120)).items
