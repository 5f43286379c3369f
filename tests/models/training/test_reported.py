"""What a version says about itself must not flatter it."""

from models.data.options import TrainingOptions
from models.data.profile import DAY
from models.training.cases import held_out_cases
from models.training.split import Split
from models.training.trainer import train
from tests.models.visitors import MINUTE, START, dataset_of, walks


def test_weights_that_were_not_learned_are_called_fixed():
    two_steps = [row for row in walks(350) if (row[3] - START) % (DAY // 20) <= 2 * MINUTE]
    found = train(dataset_of(two_steps), TrainingOptions())
    assert found.trial is not None
    assert found.version.record["ranker"] == "fixed"


def test_which_covers_are_shown_does_not_give_away_what_is_wanted():
    rows = walks(400)
    rows += [(user, "hit", "view", time + 1, None) for user, _, _, time, _ in rows[::2]]
    data = dataset_of(rows)
    cases = [each for each in held_out_cases(data, Split.of(data)) if each.kind == "picks"]
    assert cases
    assert not any("hit" in each.wanted for each in cases)
    assert all(each.profile.known >= each.profile.picks.keys() for each in cases)  # for the baseline too
