"""Categories, and the choice of what to rate, as evidence."""

import numpy as np
import pytest

from models.data.options import TrainingOptions
from models.data.profile import Profile
from models.version.storage import from_bytes, to_bytes
from tests.models.planted import World, ratings_from
from tests.models.support import rating_version

KINDS = ["dm", "dm-continuous"]


@pytest.fixture(scope="module", params=KINDS)
def model(request):
    world = World()
    users = [world.user(y % 2, y // 2 % 2, 30) for y in range(200)] + [{"rare0": 3}, {"rare2": 3}]
    listed = {item: [f"kind{kind}"] for item, kind in zip(world.ids, world.kinds, strict=True)}
    ratings = ratings_from(users).with_categories(listed | {"rare0": ["kind0"], "rare2": ["kind2"]})
    return from_bytes(to_bytes(rating_version(ratings, TrainingOptions(request.param, restarts=2))))


@pytest.mark.parametrize("taste", [0, 1])
def test_new_and_rare_items_are_predicted_from_their_categories(model, taste):
    profile, sign = Profile(World(seed=1).user(taste, 0, 30)), 1 - 2 * taste
    found = model.predict(profile, ["kind0", "kind2", "unheard of", "rare0", "rare2"], lambda item: [item])
    assert sign * (found.mean[1] - found.mean[0]) > 0.8
    assert sign * (found.mean[4] - found.mean[3]) > 0.5
    assert found.mean[2] == pytest.approx(model.predict(profile, ["bare"]).mean[0])
    assert found.known.tolist() == [False, False, False, True, True]


@pytest.mark.parametrize("kind", KINDS)
def test_what_a_user_chose_to_rate_tells_their_taste(kind):
    random = np.random.default_rng(0)
    users = [
        {f"camp{y % 2}-{n}": random.integers(2, 5) for n in random.choice(20, 10, replace=False)}
        | {f"divisive{n}": 5 if (y + n) % 2 else 1 for n in range(6)}
        for y in range(300)
    ]
    model = rating_version(ratings_from(users), TrainingOptions(kind, restarts=2))

    def gap(make):
        profiles = (make({f"camp{camp}-{n}": 3 for n in range(5)}) for camp in (0, 1))
        return np.diff([model.predict(profile, ["divisive0"]).mean[0] for profile in profiles])[0]

    assert gap(Profile) > 0.5 + gap(lambda answers: Profile(answers=answers))
