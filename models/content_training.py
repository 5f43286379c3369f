"""Readying a version for new items. Some trained items are held out, and placed as if they were new."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from models.compute.arrays import Floats, Ints
from models.content.index import TextIndex
from models.data.biases import fit_biases
from models.data.corpus import Corpus, chosen_ratings
from models.data.news import Placed
from models.data.ratings import Ratings
from models.data.sharded_log import ShardedLog
from models.data.texts import Texts, TextSource
from models.ranking.ranker import Ranker
from models.scorers.base import Scorer
from models.scorers.content import INPUTS, ContentScorer, embeddings_of
from models.scorers.live import LiveScorer
from models.scorers.rare_items import RareItemScorer
from models.version.recommender import Recommender, used_features

MOST_ANCHORS = 100_000

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.15, 1_000
_USERS, _NEGATIVES, _LENGTHS = 1_000, 100, (0, 1, 3, 10, 30, 100, 100, 300)
_PULL_TO_FIXED, _STEPS = 5.0, 20
_USUAL_TRUST = 0.5
_RARE, _MOST_COMPARISONS = 5, 200_000_000


def with_new_items(
    model: Recommender,
    ratings: Corpus | None,
    implicit: Corpus,
    log: ShardedLog | None,
    source: TextSource,
    seed: int,
) -> Recommender:
    """`implicit` has the ratings, and any events as likes."""
    people, biases = model.raters.astype(np.float32), None if ratings is None else fit_biases(ratings)
    live = LiveScorer.of(people, log, 0.0 if biases is None else float(biases.mean))
    scorers: dict[str, Scorer] = {**model.scorers, live.name: live}
    texts = source(model.items.at(np.argsort(-people, kind="stable")), MOST_ANCHORS)
    if len(anchors := np.sort(model.items.positions(texts.by_item))):
        content, random = _indexed(model, people, anchors, texts), np.random.default_rng(seed)
        chosen = chosen_ratings(implicit)
        sample = chosen.collect(random.random(chosen.user_count) < 2 * _USERS / chosen.user_count)
        held = random.permutation(len(anchors))[: min(round(_HELD_OUT_SHARE * len(anchors)), _MOST_HELD_OUT)]
        for kind in range(1 + bool(content.sentence_model)) if len(held) else ():
            placed = _as_if_new(content, scorers, held, by_sentences=bool(kind))
            content.input_weights[kind] = _input_weights(content, scorers, placed, sample, random)
            if ratings is not None and biases is not None:
                content.rating_trust[kind] = _rating_trust(placed, biases.items, ratings.per_item)
        scorers |= {each.name: each for each in (content, _of_rare_items(content, scorers)) if each}
    added = used_features([each for name, each in scorers.items() if name not in model.scorers])
    ranker = replace(model.ranker, weights={**model.ranker.weights, **Ranker.default(added).weights})
    return replace(model, scorers=scorers, ranker=ranker)


def _indexed(model: Recommender, people: Floats, anchors: Ints, texts: Texts) -> ContentScorer:
    ids, embeddings = model.items.at(anchors), embeddings_of(model.scorers)[anchors]
    size = len(next(iter(texts.sentences.values()), ()))
    sentences = np.array([texts.sentences.get(item, np.zeros(size)) for item in ids], np.float32)
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True) + 1e-9
    index = TextIndex.of(anchors, [texts.by_item[item] for item in ids], sentences, embeddings)
    weights = np.array([list(INPUTS.values())] * 2, np.float32)
    return ContentScorer(
        people, index, texts.sentence_model if size else "", weights, np.full(2, _USUAL_TRUST)
    )


def _as_if_new(
    content: ContentScorer, scorers: Mapping[str, Scorer], held: Ints, *, by_sentences: bool
) -> Placed:
    index = content.index
    sentences = index.sentences[held] if by_sentences else None
    return content.among(scorers, index.anchors[held], index.matrix[held], sentences, held)


def _input_weights(
    content: ContentScorer,
    scorers: Mapping[str, Scorer],
    placed: Placed,
    users: Ratings,
    random: np.random.Generator,
) -> Floats:
    """Poisson regression of who liked each held-out item, given some of their other likes."""
    fixed = np.array(list(INPUTS.values()))
    rows, exposures, found = [], [], []
    places = np.full(content.item_count, -1)
    places[placed.rows] = np.arange(len(placed.rows))
    for user in range(min(users.user_count, 2 * _USERS) if len(placed.rows) else 0):
        items, values = users.of_user(user)
        liked = items[users.scale.liked(values)].astype(np.int64)
        others = liked[places[liked] < 0]
        has = np.bincount(places[liked] + 1, minlength=len(placed.rows) + 1)[1:] > 0
        if len(others):
            voters = random.permutation(others)[: _LENGTHS[user % len(_LENGTHS)]]
            inputs = content.inputs(scorers, placed, voters, np.ones(len(voters), np.float32))
            # Likely ones are sampled more often, since they weigh most in the fit.
            chances = np.exp(fixed @ inputs)
            chances = np.where(
                has, 1, np.minimum(_NEGATIVES / 2 * (chances / chances.sum() + 1 / len(has)), 1)
            )
            kept = random.random(len(has)) < chances
            weight = len(others) ** -0.5  # or the busiest users would decide
            rows.append(inputs[:, kept].T)
            exposures.append(weight * len(others) / chances[kept])
            found.append(weight * has[kept])
    if not rows:
        return fixed
    return fit_poisson(np.vstack(rows), np.concatenate(exposures), np.concatenate(found), fixed)


def fit_poisson(inputs: Floats, exposures: Floats, found: Floats, fixed: Floats) -> Floats:
    """Newton's method, with a ridge toward the fixed weights. A step moves no log rate by more than 1."""
    inputs, weights = inputs.astype(np.float64), fixed.copy()
    for _ in range(_STEPS):
        expected = exposures * np.exp(inputs @ weights)
        gradient = (found - expected) @ inputs - _PULL_TO_FIXED * (weights - fixed)
        step = np.linalg.solve(inputs.T * expected @ inputs + _PULL_TO_FIXED * np.eye(len(fixed)), gradient)
        largest = np.abs(inputs @ step).max()
        weights += step / max(largest, 1)
        if largest < 1e-3:
            break
    return weights


def _rating_trust(placed: Placed, offsets: Floats, raters: Ints) -> float:
    """The slope of the held-out items' offsets on their neighbours'."""
    guessed, weights = placed.confidence * (placed.near @ offsets), np.minimum(raters[placed.rows], 20)
    prior = 20 * offsets.var() + 1e-9
    slope = (weights * guessed @ offsets[placed.rows] + prior * _USUAL_TRUST) / (weights @ guessed**2 + prior)
    return float(np.clip(slope, 0, 1))


def _of_rare_items(content: ContentScorer, scorers: Mapping[str, Scorer]) -> RareItemScorer | None:
    """They are placed among the well-seen items, as new ones are."""
    index = content.index
    rare = np.flatnonzero(content.people[index.anchors] < _RARE)
    if not 0 < len(rare) < len(index.anchors):
        return None
    some = rare[: _MOST_COMPARISONS // len(index.anchors)]
    sentences = index.sentences[some] if content.sentence_model else None
    placed = content.among(scorers, index.anchors[some], index.matrix[some], sentences, rare)
    return RareItemScorer.of(placed, content.people)
