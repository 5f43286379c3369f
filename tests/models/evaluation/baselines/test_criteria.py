import numpy as np
import pytest
from scipy.special import digamma
from scipy.stats import entropy as entropy_of

from models.compute.arrays import normalised
from models.compute.errors import ModelError
from models.data.history import History
from models.data.options import TrainingOptions
from models.evaluation.baselines import criteria
from models.evaluation.baselines.criteria import CRITERION_NAMES, criterion_for
from models.evaluation.systems import BASELINES
from models.ratings.anchored import Anchored
from models.ratings.decoupled.model import DecoupledModel
from tests.models.planted import World, ratings_from
from tests.models.support import rating_version

RATINGS = World(items=12).ratings(users=80, count=8)
GIVEN = History.volunteered(np.array([0, 1, 2]), np.array([1, 4, 3]))
NOTHING = History.volunteered(np.array([]), np.array([]))
CANDIDATES = np.arange(3, 8)


@pytest.fixture(scope="module", params=["am-gaussian", "dm", "dm-paper"])
def model(request):
    if request.param in BASELINES:
        return BASELINES[request.param](RATINGS, 0)
    return rating_version(RATINGS, TrainingOptions(model=request.param)).rating_model


@pytest.mark.parametrize("name", CRITERION_NAMES)
def test_every_candidate_gets_a_score(model, name):
    criterion = criterion_for(name, model, RATINGS)
    for history in (GIVEN, NOTHING):
        scores = criterion(history, np.tile(CANDIDATES, 60))
        assert np.isfinite(scores).all()
        np.testing.assert_allclose(scores, np.tile(criterion(history, CANDIDATES), 60), rtol=1e-4)
        assert len(criterion(history, CANDIDATES[:0])) == 0


def test_a_model_without_classes_runs_only_the_simple_criteria():
    bias = BASELINES["bias"](RATINGS, 0)
    assert [name for name in CRITERION_NAMES if criterion_for(name, bias, RATINGS)] == ["helf", "popular"]
    with pytest.raises(ModelError, match="Choose one of"):
        criterion_for("best", bias, RATINGS)


def test_helf_and_popular_by_hand():
    ratings = ratings_from([{"a": 1, "b": 3}, {"a": 5, "b": 3}, {"b": 3}, {"c": 2}])
    model, items = BASELINES["bias"](ratings, 0), np.array([0, 1, -1])
    spread, frequency = np.log(2) / np.log(5), np.log(3) / np.log(4)
    assert criterion_for("popular", model, ratings)(NOTHING, items).tolist() == [2, 3, 0]
    helf = criterion_for("helf", model, ratings)(NOTHING, items)
    assert helf == pytest.approx([2 / (1 / spread + 1 / frequency), 0, 0])


def test_the_bayesian_gain_is_equation_13():
    user_model = BASELINES["am-gaussian"](RATINGS, 0).fold_in(GIVEN)
    alpha, mean = user_model.counts, normalised(user_model.counts)
    draws = np.random.default_rng(0).dirichlet(alpha, 400_000)
    constant = mean @ (digamma(alpha + 1) - digamma(alpha.sum() + 1) - np.log(mean))
    for given, gain in zip(
        user_model.by_class(CANDIDATES), user_model.information_gain(CANDIDATES), strict=True
    ):
        after = normalised(alpha + normalised(given * mean))
        losses = (draws * np.log(draws)).sum(axis=1, keepdims=True) - draws @ np.log(after).T
        assert ((draws @ given.T) * losses).sum(axis=1).mean() == pytest.approx(constant - gain, abs=5e-4)


def test_refitting_finds_the_maximum_of_equation_15():
    counts, likelihood, grid = np.array([2.5, 0.5]), np.array([0.1, 0.6]), np.linspace(0.001, 0.999, 999)
    mixes = np.stack([grid, 1 - grid])
    best = grid[(np.log(likelihood @ mixes) + counts @ np.log(mixes)).argmax()]
    assert criteria.refitted(counts[None], likelihood[None, :, None])[0, 0, 0] == pytest.approx(
        best, abs=1e-3
    )


def test_the_entropies_one_answer_at_a_time(model):
    model = model.inner if isinstance(model, Anchored) else model
    if isinstance(model, DecoupledModel):
        counts, arrays = criteria.decoupled_fitter(model)(GIVEN).counts, model.to_arrays()
        table = np.einsum(
            "xmc,mpcl,mslr->xrmps", arrays["classes"][:-1], arrays["liking"], arrays["emission"]
        )
    else:
        # One member with one style, whose mix has no entropy.
        counts = [*criteria.gaussian_fitter(model)(GIVEN).counts, np.ones((1, 1))]
        table = model.fold_in(GIVEN).by_class(np.arange(12))[:, :, None, :, None]
    np.testing.assert_allclose(counts[0].sum(axis=1), 3, atol=0.01)

    def predict(tastes, styles):
        return normalised(np.einsum("xrmps,mp,ms->xr", table, tastes, styles))

    tastes, styles = map(normalised, counts)
    expected = np.zeros((2, len(CANDIDATES)))
    for n, x in enumerate(CANDIDATES):
        for r, chance in enumerate(predict(tastes, styles)[x]):
            likelihoods = table[x, r] @ styles[..., None], table[x, r].swapaxes(1, 2) @ tastes[..., None]
            after = [criteria.refitted(*pair)[..., 0] for pair in zip(counts, likelihoods, strict=True)]
            expected[0, n] -= chance * sum(entropy_of(mix, axis=1).mean() for mix in after)
            expected[1, n] -= chance * entropy_of(predict(*after), axis=1).mean()
    for name, scores in zip(["model-entropy", "prediction-entropy"], expected, strict=True):
        np.testing.assert_allclose(criterion_for(name, model, RATINGS)(GIVEN, CANDIDATES), scores, rtol=1e-4)
