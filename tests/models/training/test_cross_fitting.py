import pytest

from models.data.dataset import Dataset
from models.data.options import TrainingOptions
from models.training import trainer
from tests.models.planted import genre_fans, ratings_from
from tests.models.visitors import dataset_of, walks

DATA = {
    "raters": lambda: Dataset.of_ratings(ratings_from(genre_fans())),
    "mostly raters of one item": lambda: Dataset.of_ratings(
        ratings_from(genre_fans() + [{"flop0": 1}] * 3000)
    ),
    "visitors": lambda: dataset_of(walks(400)),
}


@pytest.mark.parametrize("name", DATA)
def test_no_list_is_measured_with_weights_that_were_fitted_on_its_user(monkeypatch, name):
    """Here a batch of examples is just its people's keys."""
    learned_from = set()

    def examples(_learn_and_measure, _data, rows, targets, *_):
        return [rows.keys[targets.users].tolist()]

    def learn(ranker, _features, example_sets, *_):
        learned_from.update(key for own in example_sets.values() for batch in own.learning for key in batch)
        return ranker

    monkeypatch.setattr(trainer, "examples", examples)
    monkeypatch.setattr(trainer, "learn", learn)
    measured = {case.key for case in trainer.train(DATA[name](), TrainingOptions(restarts=1)).cases}
    assert len(learned_from) > len(measured) > 5
    assert not measured & learned_from
