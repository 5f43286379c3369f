"""Answers from one snapshot. Replies are plain data in the shape of their schemas, for speed."""

import heapq
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from app.errors import NoModel
from app.inference.live import Snapshot
from app.inference.schemas import FilteredRequest, PredictionsRequest, ProfileRequest, QuestionsRequest
from app.inference.shelf import Card, Filters
from app.ratings.scale import check_on_scale
from models.data.profile import Profile

Reply = dict[str, Any]
_Scored = list[tuple[str, float]]


def build_profile(snapshot: Snapshot, request: ProfileRequest, stored: Mapping[str, float]) -> Profile:
    if snapshot.scale is not None:
        check_on_scale(snapshot.scale, [entry.rating for entry in request.ratings], "ratings")
        check_on_scale(snapshot.scale, [entry.rating for entry in request.answers], "answers")
    answers: dict[str, float | None] = {}
    for answer in request.answers:
        if answer.rating is not None or answer.item not in answers:
            answers[answer.item] = answer.rating
    return Profile({**stored, **{entry.item: entry.rating for entry in request.ratings}}, answers)


def predict(snapshot: Snapshot, profile: Profile, request: PredictionsRequest) -> Reply:
    model = snapshot.model
    if model is None:
        raise NoModel(
            "There is no model yet. Add ratings, then run `foretaste train` or POST /v1/admin/retrain."
        )
    found = model.predict(profile, request.items)
    columns = (found.mean, found.median, found.std, found.probabilities, found.known)
    rows = zip(request.items, *(column.tolist() for column in columns), strict=True)
    return {
        "model_version": snapshot.version,
        # If the scale has changed since training, the probabilities still refer to the model's values.
        "scale": {**(snapshot.scale_reply or {}), "values": model.scale.values.tolist()},
        "unknown_items": model.unknown_items(profile),
        "predictions": [
            {"item": item, "rating": mean, "median": median, "std": std, "probabilities": p, "known": known}
            for item, mean, median, std, p, known in rows
        ],
    }


def ask(snapshot: Snapshot, profile: Profile, request: QuestionsRequest) -> Reply:
    shelf, filters = snapshot.shelf, _filters(request, profile.asked)
    if snapshot.model is None:
        chosen = _most_rated(snapshot, filters, request.n)
        filters = replace(filters, exclude=filters.exclude.union(item for item, _ in chosen))
    else:
        ranking = snapshot.model.questions(profile, shelf.eligible(filters), request.n, request.strategy)
        chosen = list(zip(ranking.items, ranking.scores, strict=True))
    if missing := request.n - len(chosen):
        lowest = min([0.0, *(score for _, score in chosen)])
        chosen += [(item, lowest) for item in islice(shelf.newcomers(filters), missing)]
    return {
        "model_version": snapshot.version,
        "scale": snapshot.scale_reply,
        "questions": [_entry(shelf.cards[item], score) for item, score in chosen],
    }


def _filters(request: FilteredRequest, seen: Iterable[str]) -> Filters:
    return Filters(
        candidates=None if request.candidates is None else frozenset(request.candidates),
        categories=frozenset(request.categories) if request.categories else None,
        exclude=frozenset(seen).union(request.exclude or ()),
    )


def _most_rated(snapshot: Snapshot, filters: Filters, n: int) -> _Scored:
    counts, cards = snapshot.rating_counts, snapshot.shelf.cards
    best: Iterable[str]
    if filters.candidates is None and filters.categories is None:
        best = islice((item for item in counts if item in cards and filters.allow(cards[item])), n)
    else:
        rated = (item for item in snapshot.shelf.newcomers(filters) if item in counts)
        best = heapq.nlargest(n, rated, key=counts.__getitem__)
    return [(item, float(counts[item])) for item in best]


def _entry(card: Card, score: float) -> Reply:
    return {
        "item": card.item,
        "title": card.title,
        "subtitle": card.subtitle,
        "url": card.url,
        "image_url": card.image_url,
        "categories": card.categories,
        "score": score,
    }
