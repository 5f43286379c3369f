"""What a version says about itself must not flatter it."""

from models.data.options import TrainingOptions
from models.data.profile import DAY, Profile
from models.training.cases import Case
from models.training.measuring import popular_lists
from models.training.trainer import train
from tests.models.visitors import MINUTE, START, dataset_of, walks


def test_weights_that_were_not_learned_are_called_fixed():
    two_steps = [row for row in walks(350) if (row[3] - START) % (DAY // 20) <= 2 * MINUTE]
    found = train(dataset_of(two_steps), TrainingOptions())
    assert found.trial is not None
    assert found.version.record["ranker"] == "fixed"


def test_the_popular_list_leaves_out_passed_covers_too():
    data = dataset_of(walks(50))
    popular = popular_lists(data)[0]
    first = popular(Case("picks", 0, Profile(), frozenset()))
    after = popular(Case("picks", 0, Profile(picks=dict.fromkeys(first[:9], False)), frozenset()))
    assert (after[0], len(after)) == (first[9], 10)
