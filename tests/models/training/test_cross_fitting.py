import numpy as np

from models.compute.arrays import no_progress
from models.data.options import TrainingOptions
from models.training.ratings import plan_folds, trials
from models.training.trainer import fit_parts
from models.validation import scoring
from tests.models.planted import genre_fans, ratings_from


def test_no_list_is_measured_with_weights_that_were_fitted_on_its_user(monkeypatch):
    """Here weights put the liked items first for the users of their own fit, and last for all others."""
    ratings = ratings_from(genre_fans())
    fold = plan_folds(ratings, seed=0)[0]
    others = ratings.of_users(~fold)
    model = fit_parts(others, [(TrainingOptions(), 1.0)], no_progress, most_restarts=1)
    cases, owners, make = list(trials(ratings, fold, seed=0)), {}, scoring.example

    def example(user, *arguments):
        made = make(user, *arguments)
        owners[id(made)] = next(case.user for case in cases if case.given is user.history)
        return made

    def order(example, fitted_on):
        is_own = owners[id(example)] in fitted_on
        return np.argsort(~example.liked if is_own else example.liked, kind="stable")

    monkeypatch.setattr(scoring, "example", example)
    monkeypatch.setattr(scoring, "fit_weights", lambda examples, _: {owners[id(each)] for each in examples})
    monkeypatch.setattr(scoring.Example, "order", order)
    validation = scoring.Validation()
    validation.add(model, others, cases)
    assert validation.metrics(model.features)["ndcg"] == 0
