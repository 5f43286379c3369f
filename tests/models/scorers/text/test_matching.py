import random
import re
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from models.data.options import Language
from models.data.query import EXACT, PART
from models.scorers.text import spelling
from models.scorers.text.coverage import Scope
from models.scorers.text.documents import CATEGORIES, TITLE, Document
from models.scorers.text.index import WordIndex
from models.scorers.text.matching import ENOUGH, match
from models.scorers.text.synonyms import Synonyms
from models.scorers.text.words import Lexicon


def searcher(titles, synonyms=(), language="english"):
    documents = (Document(row, [(TITLE, title)]) for row, title in enumerate(titles))
    index, rows = WordIndex(language).updated(documents, len(titles)), np.ones(len(titles), np.bool_)
    lexicon = Lexicon(index, Synonyms(synonyms, language))
    return lambda text: match(text, lexicon, Scope(rows, index.weights({}, None)), rows)


def best_first(titles, found):
    order = np.lexsort((-found.relevance, -found.tiers))
    return [titles[row] for row in found.rows[order]]


TITLES = [
    "Frying pan, 12 in.",
    "Pan spray 12 oz in a can",
    "Whole Milk 1,5 l",
    "Milk Chocolate",
    "Crème brûlée",
    "Smørrebrød from Łódź",
    "Bread knife",
    "Outdoor bench",
    "Spider-Man",
    "AA batteries, 1,000 pcs",
    "Ocean’s Eleven",
    "C++ Primer",
    "C Primer",
    "!!!",
    "Salt &amp; Pepper",
    "Lego™ bricks",
    "Plywood 4 ft. x 8 ft. ½ inch",
    "東京タワーの夜景",
    "京都の有機緑茶",
    "ข้าวผัดกุ้ง",
    "삼성전자 노트북",
    "Война и мир",
    "Thing, The (1982)",
    "Rocky II",
    "WALL·E",
    "Wall Street",
    "1,000,000 Places",
    "Dress 8,10,14",
    "The Hobbit by J.R.R. Tolkien",
    "Chobits",
    "Jar City",
]
FOUND = {
    "12in": "Frying pan, 12 in.",
    "12 inch pan": "Frying pan, 12 in.",
    '12" pan': "Frying pan, 12 in.",
    "12 ounces": "Pan spray 12 oz in a can",
    "1.50 litre": "Whole Milk 1,5 l",
    "CREME BRULEE": "Crème brûlée",
    "smorrebrod lodz": "Smørrebrød from Łódź",
    "knives": "Bread knife",
    "out door benches": "Outdoor bench",
    "spiderman": "Spider-Man",
    "battery 1000": "AA batteries, 1,000 pcs",
    "oceans elev": "Ocean’s Eleven",
    "c++ prim": "C++ Primer",
    "!!!": "!!!",
    "salt and pepper": "Salt &amp; Pepper",
    "lego ": "Lego™ bricks",
    "4x8 1/2in": "Plywood 4 ft. x 8 ft. ½ inch",
    "タワー": "東京タワーの夜景",
    "ﾀﾜｰ": "東京タワーの夜景",
    "京都": "京都の有機緑茶",
    "緑茶 有機": "京都の有機緑茶",
    "茶": "京都の有機緑茶",
    "ผัด": "ข้าวผัดกุ้ง",
    "삼성": "삼성전자 노트북",
    "전자": "삼성전자 노트북",
    "ВОЙНА": "Война и мир",
    "the thing": "Thing, The (1982)",
    '"bread knife"': "Bread knife",
    "rocky 2": "Rocky II",
    "1000000": "1,000,000 Places",
    "1.000.000 places": "1,000,000 Places",
    "dress 10": "Dress 8,10,14",
    "jrr tolkien": "The Hobbit by J.R.R. Tolkien",
    "wall e": "WALL·E",
    "ocolat": "Milk Chocolate",
}
SLIPS = {
    "hobit": "hobbit",
    "chocolte": "chocolate",
    "Milk hcocolate": "Milk chocolate",
    "outdorr bench": "outdoor bench",
    "benchoutdoor": "bench outdoor",
    "milk chcoo": "milk choco",
    "вйона": "война",
}


@pytest.fixture(scope="module")
def find():
    return searcher(TITLES)


@pytest.mark.parametrize("query", FOUND)
def test_another_way_to_write_it_finds_just_that_item_and_is_no_correction(find, query):
    found = find(query)
    assert (best_first(TITLES, found), found.corrected) == ([FOUND[query]], None)


@pytest.mark.parametrize("query", SLIPS)
def test_a_slip_is_corrected_and_said_to_be(find, query):
    found = find(query)
    assert (found.corrected, len(found.rows)) == (SLIPS[query], 1)
    assert find(found.corrected).rows.tolist() == found.rows.tolist()


@pytest.mark.parametrize(
    "query", ["zzzzqq", "*", "%", "qwerty", "_", '"', "()", "13", "purple unicorn milk", ".*"]
)
def test_what_matches_nothing_finds_nothing(find, query):
    found = find(query)
    assert (len(found.rows), found.corrected) == (0, None)


def test_operators_are_just_characters(find):
    for query in ("milk -chocolate", "milk NOT chocolate", "+milk* <chocolate>", "milk~2 chocolate^"):
        assert best_first(TITLES, find(query))[0] == "Milk Chocolate"


def test_the_context_chooses_among_corrections():
    titles = ["Cordless drill", "Gas grill", "Gas grill cover", "Gas grill brush"]
    find = searcher(titles)
    assert [find(each).corrected for each in ("cordless brill", "gas brill")] == [
        "cordless drill",
        "gas grill",
    ]


def test_a_real_word_gives_way_only_to_a_commoner_one_that_completes_the_query():
    find = searcher(
        ["Rigid foam", "Ridgid saw", "Ridgid drill", "Sealed box", "Tile sealer", "Red cat", "Hat"]
    )
    assert find("rigid saw").corrected == "ridgid saw"
    assert [find(each).corrected for each in ("rigid", "sealer box", "red hat")] == [None, None, None]


def test_the_order_of_relevance():
    titles = ["Teapot", "Tea towel with stripes", "Green tea", "Tea"]
    assert best_first(titles, searcher(titles)("tea")) == titles[::-1]
    titles = ["Hose for a garden", "Garden hose reel"]
    assert best_first(titles, searcher(titles)("garden hose")) == titles[::-1]


def test_items_that_lack_a_word_match_only_while_few_have_all():
    near, query = ["Blue cotton towel", "Cotton wool"], "blue cotton shirt"
    assert searcher([*near, "Blue cotton shirt S"])(query).tiers.tolist() == [PART, PART + 1]
    assert len(searcher([*near, *["Blue cotton shirt S"] * ENOUGH])(query).rows) == ENOUGH
    assert searcher([*near, "Blue cotton shirt"])(query).tiers.tolist() == [EXACT]
    found = searcher(near)(query)
    assert (found.rows.tolist(), found.corrected) == ([0], "blue cotton")
    assert searcher([*near, "Blue shirt S"])("blue shirt").rows.tolist() == [2]


def test_synonyms_go_both_ways_with_phrases_and_plurals_but_join_no_groups():
    titles = [
        "Leather couch",
        "Two sofas",
        "Television set stand",
        "TV",
        "Couch grass killer",
        "Quitch",
        "有機緑茶",
    ]
    groups = [
        ["sofa", "couch"],
        ["tv", "television set"],
        ["couch", "quitch"],
        ["settee", "sofa"],
        ["green tea", "緑茶"],
    ]
    find = searcher(titles, groups)
    found = {
        each: find(each).rows.tolist()
        for each in ("sofas", "tv ", "television sets", "leather sofa", "green tea")
    }
    assert list(found.values()) == [[0, 1, 4], [2, 3], [2, 3], [0], [6]]
    assert (find("setee").corrected, find("setee").rows.tolist()) == ("settee", [1])
    assert searcher(["Green tea"], groups)("緑茶").rows.tolist() == [0]


def test_another_language_has_its_own_stems_and_compounds():
    titles = ["Frische Vollmilch", "Milch", "Rote Tomaten", "Die Häuser"]
    find = searcher(titles, language="german")
    assert [find(each).rows.tolist() for each in ("milch", "tomate ", "das haus ")] == [[0, 1], [2], [3]]


@pytest.mark.parametrize("language", get_args(Language))
def test_every_language_can_be_searched(language):
    assert searcher(["Crème brûlée", "Tea"], [["a", "b"]], language)("brulee crme").rows.tolist() == [0]


@pytest.mark.parametrize(
    ("language", "title", "query"),
    [
        ("german", "Damen Jacke", "jacke für damen "),
        ("russian", "Зелёный чай", "зеленого чая "),
        ("french", "Amandes grillées", "amande grillé "),
        ("portuguese", "Instalações", "instalação "),
    ],
)
def test_stems_and_stop_words_are_known_by_their_accents(language, title, query):
    found = searcher([title], language=language)(query)
    assert (found.tiers.tolist(), found.corrected) == ([PART + 1], None)


def test_a_version_is_not_exact_for_another_and_a_unit_is_no_slip():
    find = searcher(["Python 3.1", "Python 3.10", "Wall niches 12"])
    assert find("python 3.10").tiers.tolist() == [PART + 1, EXACT]
    assert not len(find("12 inches").rows)


def test_no_phrase_spans_two_values():
    index = WordIndex().updated([Document(0, [(CATEGORIES, "東"), (CATEGORIES, "京")])], 1)
    rows = np.ones(1, np.bool_)
    assert not len(match("東京", Lexicon(index, Synonyms()), Scope(rows, index.weights({}, None)), rows).rows)


def test_the_sieve_before_the_edit_distance_loses_no_word():
    chance = random.Random(0)
    words = sorted({"".join(chance.choices("abcdeфыв", k=chance.randint(3, 7))) for _ in range(3_000)})
    lexicon = Lexicon(
        WordIndex().updated([Document(n, [(TITLE, w)]) for n, w in enumerate(words)], 3_000),
        Synonyms([], "none"),
    )
    for word, slips in zip(chance.sample(words, 40), [1, 2] * 20, strict=True):
        expected = {
            each for each in words if 0 < OSA.distance(word, each) <= (slips if each[0] == word[0] else 1)
        }
        assert {each.text for each in spelling._near(word, lexicon, slips)} == expected


def test_an_index_that_was_changed_bit_by_bit_answers_as_a_fresh_one_and_as_a_scan():
    chance, words = random.Random(1), ["kora", "korab", "mild", "tun", "velo", "zip"]
    index, titles, most = WordIndex(), {}, 0
    for _ in range(120):
        rows = chance.sample(range(200), chance.choice([1, 1, 2, 5, 40]))
        titles |= {row: " ".join(chance.choices(words, k=chance.randint(0, 4))) for row in rows}
        index = index.updated([Document(row, [(TITLE, titles[row])]) for row in rows], 200)
        fresh = WordIndex().updated([Document(row, [(TITLE, title)]) for row, title in titles.items()], 200)
        wanted, every = chance.sample(words, 2), np.ones(200, np.bool_)
        found, again = (
            match(
                " ".join(wanted),
                Lexicon(own, Synonyms()),
                Scope(every, own.weights({}, None)),
                every,
                in_part=False,
            )
            for own in (index, fresh)
        )
        pattern = rf"(?=.*\b{wanted[0]}\b)(?=.*\b{wanted[1]})"
        if found.corrected is None:
            assert found.rows.tolist() == sorted(
                row for row, title in titles.items() if re.match(pattern, title)
            )
        assert found.relevance == pytest.approx(again.relevance)
        assert (found.tiers.tolist(), found.corrected) == (again.tiers.tolist(), again.corrected)
        most = max(most, len(index.segments))
    assert 2 < most < 7
    assert sum(len(each.rows) for each in index.segments) < 2 * len(titles)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.text(
        st.characters(exclude_categories=["Cs"]) | st.sampled_from(" ab1.,\"'(東-&;"), min_size=1, max_size=60
    )
)
def test_any_title_is_found_by_itself(title):
    if title.strip():
        found = searcher(["Other", title])(title)
        assert found.tiers[found.rows == 1].tolist() == [EXACT]
        assert np.isfinite(found.relevance).all()
