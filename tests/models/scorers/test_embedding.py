import numpy as np
from scipy import sparse

from models.compute.arrays import no_progress
from models.compute.shards import LocalShards
from models.compute.svd import leading_vectors
from models.data.dataset import Dataset
from models.scorers.embedding import EmbeddingScorer
from tests.models.planted import genre_fans, ratings_from


def test_the_leading_vectors_are_those_of_a_dense_svd():
    random = np.random.default_rng(0)
    dense = (random.normal(size=(30, 3)) @ random.normal(size=(3, 20))).astype(np.float32)
    weights, shards = random.uniform(0.5, 2, 20), LocalShards([sparse.csr_array(dense[n::2]) for n in (0, 1)])
    values, vectors = leading_vectors(shards, weights, 3, 4, random)
    _, expected, rows = np.linalg.svd(dense * weights)
    np.testing.assert_allclose(values, expected[:3], rtol=1e-4)
    np.testing.assert_allclose(abs(rows[:3] @ vectors), np.eye(3), atol=1e-4)


def test_a_genre_points_one_way_and_a_lone_rater_does_not_show():
    ratings = ratings_from([*genre_fans(), {"secret": 5, "space00": 5}])
    embeddings = EmbeddingScorer.fit(Dataset.of_ratings(ratings), no_progress).vectors

    def mean_of(genre, first):
        return embeddings[ratings.vocabulary.positions(f"{genre}{n:02}" for n in range(first, 30, 2))].mean(
            axis=0
        )

    assert mean_of("space", 4) @ mean_of("space", 5) > 0 > mean_of("space", 4) @ mean_of("crime", 4)
    assert not embeddings[ratings.vocabulary.positions(["secret"])].any()
