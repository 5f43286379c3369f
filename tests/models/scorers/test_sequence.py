import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from models.compute.arrays import no_progress, round_to_bfloat16
from models.data.catalog import TrainedItems
from models.data.profile import DAY
from models.data.query import Query
from models.scorers.embedding import OrderEmbeddingScorer
from models.scorers.sequence.pairs import find_pairs
from models.scorers.sequence.tables import RelatedScorer
from models.scorers.terms import TitleScorer
from tests.models.visitors import dataset_of, random_rows


def by_hand(log, weight):
    strongest = defaultdict(float)
    for user in range(len(log.keys)):
        own = range(log.starts[user], log.starts[user + 1])
        for first, second in ((a, b) for a in own for b in own if log.items[a] != log.items[b]):
            key = user, log.items[first], log.items[second]
            strongest[key] = max(strongest[key], weight(first, second, own))
    table = np.zeros((log.items.max() + 1,) * 2)
    for (_, first, second), value in strongest.items():
        table[first, second] += value
    people = np.array([len(set(log.users[log.items == item])) for item in range(len(table))]) + 1
    return table / np.outer(people**0.6, people**0.4)


@pytest.mark.parametrize("seed", range(3))
def test_pairs_agree_with_their_formulas(seed):
    """Each row has a type, and so a worth, of its own."""
    data = dataset_of([(*row[:2], f"{n:03}", *row[3:]) for n, row in enumerate(random_rows(seed))])
    by_type = np.random.default_rng(seed).random(data.worths.worths.shape, np.float32)
    data, log = replace(data, worths=replace(data.worths, worths=by_type)), data.log.sample
    worths = by_type[log.types, 0]

    def in_order_of(sign):
        def weight(first, second, _own):
            steps, days = sign * (second - first), abs(log.times[second] - log.times[first]) / DAY
            freshness = 0.3 + math.exp(-(log.times > log.times[first]).mean() / 0.3)
            near = (0 < steps <= 10) / steps * (0.4 + 0.6 * math.exp(-days))
            return near * freshness * worths[first] * worths[second]

        return weight

    def shared(first, second, own):
        return worths[first] * worths[second] / math.sqrt(len(set(log.items[own])) + 1)

    for table, weight in zip(find_pairs(data), (in_order_of(1), in_order_of(-1), shared), strict=True):
        assert table.as_matrix().toarray() == pytest.approx(by_hand(log, weight), abs=1e-5)


def test_features_of_many_histories_agree_with_dense_products():
    random = np.random.default_rng(0)
    titles = {f"i{n:02}": " ".join(random.choice(list("abcdefgh"), 3)) for n in range(15)}
    data = dataset_of(random_rows(0), titles)
    log, ranges = data.log.sample, (np.array([0, 4, 12]), np.array([9, 13, 13]))
    query = Query(log, data.worths.weigh(log, None), *ranges, 15, TrainedItems(data.items, data.categories))
    candidates, summary = np.array([random.permutation(15)[:6] for _ in range(3)], np.int32), query.summary
    related, by_title = (kind.fit(data, no_progress) for kind in (RelatedScorer, TitleScorer))
    terms = sparse.csr_array(by_title.table[::-1]).toarray()
    for history, own in enumerate(candidates):
        rows = slice(*summary.starts[history : history + 2])
        items, weights = summary.items[rows], summary.by_span[rows]
        found = related.features(query, candidates)[:, history].reshape(-1, 3, len(own))
        for table, features in zip((related.table, *find_pairs(data)), found, strict=False):
            sums = round_to_bfloat16(table.as_matrix().toarray())[items][:, own].T @ weights
            assert pytest.approx(np.log1p(100 * sums), abs=1e-4) == features.T
        whole = terms[items].T @ weights
        for scorer in (by_title, OrderEmbeddingScorer(terms)):
            found = np.array(scorer.features(query, candidates))[:3, history].T
            assert found == pytest.approx(terms[own] @ whole / np.linalg.norm(whole, axis=0), abs=1e-4)
