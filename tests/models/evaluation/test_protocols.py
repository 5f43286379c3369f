import numpy as np
import pytest

from models.evaluation.given_n import given_n
from models.evaluation.questioning import QuestionPlan, active, interview
from models.evaluation.splitting import Rater, Split, split_users
from models.version.recommender import Recommender
from tests.models.planted import STARS, World


def quiet(_step, _done):
    pass


def rater(name, rated):
    return Rater(name, list(rated), np.array(list(rated.values()), dtype=float))


@pytest.fixture(scope="module")
def users():
    world = World()
    return [rater(f"u{y}", world.user(y % 4 // 3, y // 4 % 2, 30)) for y in range(60)]


def test_training_knows_nothing_of_test_users(users):
    split = split_users([*users, rater("last", {"secret": 5})], STARS, seed=0, train_users=60)
    assert [user.id for user in split.test] == ["last"]
    assert "secret" not in split.ratings.vocabulary
    assert len(split.ratings) == 60 * 30


def test_a_random_split_follows_the_seed_and_not_the_order(users):
    def tested(given, seed):
        return [(user.id, user.items) for user in split_users(given, STARS, seed).test]

    backwards = [user.at(np.arange(30)[::-1]) for user in reversed(users)]
    assert tested(users, 1) == tested(backwards, 1) != tested(users, 2)
    assert len(tested(users, 1)) == 15


def test_given_n_by_hand():
    train = [rater("a", {"x": 5, "y": 1, "z": 3})]  # damped means: 10/3, 8/3 and 3
    test = [rater("b", {"z": 1, "x": 4, "y": 2, "new": 3}), rater("c", {"x": 1})]
    one, many = given_n(Split(train, test, STARS), ["most-liked"], [1, 9], 0, quiet)
    expected = {"users": 1, "skipped": 1, "mae": 4 / 9, "coverage": 2 / 3, "ndcg": 1, "pair_accuracy": 5 / 6}
    assert {name: one[name] for name in expected} == pytest.approx(expected)
    assert (many["users"], many["skipped"], many["mae"]) == (0, 2, None)


def test_active_starts_strategies_alike_and_learns_from_answers(users):
    split = split_users([*users, rater("short", {"item0001": 2})], STARS, 0, train_users=25)
    rows = active(split, QuestionPlan(["bias"], ["random", "helf"], 5, 0), 3, quiet)
    mae = {(row["strategy"], row["questions"]): row["mae"] for row in rows}
    assert mae["random", 0] == mae["helf", 0] > mae["random", 5] != mae["helf", 5]
    assert {(row["users"], row["skipped"]) for row in rows} == {(35, 1)}


def test_an_interview_asks_the_served_code_and_never_about_what_is_scored(users, monkeypatch):
    asked, listable = [], set()
    questions, recommend = Recommender.questions, Recommender.recommend

    def watch_questions(self, *arguments):
        ranking = questions(self, *arguments)
        asked.extend(ranking.items)
        return ranking

    def watch_lists(self, profile, page):
        listable.update(self.items.at(np.flatnonzero(page.eligible)))
        return recommend(self, profile, page)

    monkeypatch.setattr(Recommender, "questions", watch_questions)
    monkeypatch.setattr(Recommender, "recommend", watch_lists)
    split = split_users(users[:35], STARS, 0, train_users=25)
    rows = interview(split, QuestionPlan(["dm"], ["bayesian"], 4, 0), quiet)
    known = sum(item in split.test[place // 4].items for place, item in enumerate(asked))
    assert 0 < known < len(asked) == 40
    assert rows[-1]["answered"] == pytest.approx(known / 10)
    assert len(listable) == 18
    assert listable.isdisjoint(asked)
