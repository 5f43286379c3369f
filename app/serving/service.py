"""Answers from one snapshot. Replies are plain data in the shape of their schemas, for speed.

Every list has two parts: the items that the model ranks (or, without one, the most rated), and
after them the other eligible items by id. Only questions may bring a share of those forward.
"""

import heapq
from collections.abc import Collection
from itertools import islice
from typing import Any

import numpy as np

from app.ratings.scale import check_on_scale
from app.serving.exploring import with_new_items
from app.serving.index import CatalogIndex, Filters, ItemRecord
from app.serving.live import Snapshot
from app.serving.schemas import (
    PredictionsRequest,
    ProfileRequest,
    QuestionsRequest,
    RecommendationsRequest,
    SimilarItemsRequest,
)
from models.data.profile import Profile
from models.selection import Strategy
from models.selection.ranking import Ranking

Reply = dict[str, Any]

_NOTHING_STORED = Profile()


def build_profile(snapshot: Snapshot, request: ProfileRequest, stored: Profile = _NOTHING_STORED) -> Profile:
    for field, entries in (("ratings", request.ratings), ("answers", request.answers)):
        values = [given.rating for given in entries]
        if snapshot.scale is not None and not snapshot.usual_ratings.issuperset(values):
            check_on_scale(snapshot.scale, values, field)
    ratings = {given.item: given.rating for given in request.ratings}
    answers = {item: value for item, value in stored.answers.items() if value is None or item not in ratings}
    for answer in request.answers:
        if answer.rating is not None or answer.item not in answers:
            answers[answer.item] = answer.rating
    return Profile({**stored.ratings, **ratings}, answers)


def predict(snapshot: Snapshot, profile: Profile, request: PredictionsRequest) -> Reply:
    model = snapshot.require_model()
    found = model.predict(profile, request.items, snapshot.catalog.categories_of)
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
    questions = next_questions(
        snapshot, profile, request.filters(), request.n, request.strategy, explore=True
    )
    return {"model_version": snapshot.version, "scale": snapshot.scale_reply, "questions": questions}


def recommend(snapshot: Snapshot, profile: Profile, request: RecommendationsRequest) -> Reply:
    page = recommendations(snapshot, profile, request.filters(), request.n, request.offset)
    return {"model_version": snapshot.version, "recommendations": page}


def similar_items(snapshot: Snapshot, request: SimilarItemsRequest) -> Reply:
    model, catalog, filters = (
        snapshot.require_model(),
        snapshot.catalog,
        request.filters().without([request.item]),
    )
    ranking = model.similar(request.item, catalog.eligible(filters), request.n)
    return {
        "model_version": snapshot.version,
        "known": request.item in model.items,
        "items": _filled(catalog, ranking, filters, request.n),
    }


def next_questions(
    snapshot: Snapshot,
    profile: Profile,
    filters: Filters,
    n: int,
    strategy: Strategy,
    *,
    explore: bool = False,
) -> list[Reply]:
    """The best n eligible items that the profile has neither rated nor answered.

    With `explore`, the configured share of them are items newer than the model.
    """
    if snapshot.model is None:
        return _by_rating_counts(snapshot, filters.without(profile.asked), n)
    catalog = snapshot.catalog
    ranking = snapshot.model.questions(profile, catalog.eligible(filters), n, strategy)
    filters = filters.without(profile.asked)
    if explore and (share := snapshot.new_item_share):
        ranking = with_new_items(ranking, n, share, snapshot.model, catalog, profile, filters)
        filters = filters.without(ranking.items)
    return _filled(catalog, ranking, filters, n)


def worth_asking(snapshot: Snapshot, profile: Profile, filters: Filters) -> bool:
    """Whether another question would teach enough. Without a model, whether one is left."""
    if snapshot.model is None:
        return any(snapshot.catalog.newcomers(filters.without(profile.asked)))
    return snapshot.model.worth_asking(profile, snapshot.catalog.eligible(filters))


def recommendations(
    snapshot: Snapshot,
    profile: Profile,
    filters: Filters,
    n: int,
    offset: int,
    reasons_from: Collection[str] | None = None,
) -> list[Reply]:
    """One page of the eligible items, best first. `reasons_from` limits what `because` may name."""
    model, catalog, rated = snapshot.model, snapshot.catalog, profile.rated
    if model is None:
        counted = _by_rating_counts(snapshot, filters.without(rated), n, offset)
        return [each | {"rating": None, "because": []} for each in counted]

    records, eligible = catalog.records, catalog.eligible(filters)
    page: list[Reply] = []
    if offset == 0 or offset < np.count_nonzero(eligible):
        reasons = rated if reasons_from is None else reasons_from
        listed = {item for item in reasons if (record := records.get(item)) and record.listed}
        found = model.recommend(profile, eligible, n, offset, None if rated.keys() <= listed else listed)
        for item, score, rating, because in zip(
            found.items, found.scores, found.ratings, found.because, strict=True
        ):
            page.append(each := entry(records[item], score))
            each["rating"] = rating
            each["because"] = [{"item": reason, "title": records[reason].title} for reason in because]
    if len(page) == n:
        return page

    filters = filters.without(rated)
    ranked = offset + len(page) if page else int(np.count_nonzero(catalog.eligible(filters)))
    if newcomers := _newcomers(catalog, filters, offset - ranked, offset + n - ranked):
        means = model.predict(profile, newcomers, catalog.categories_of).mean
        for item, rating in zip(newcomers, means.tolist(), strict=True):
            page.append(entry(records[item], 0.0) | {"rating": rating, "because": []})
    return page


def entry(record: ItemRecord, score: float) -> Reply:
    return {
        "item": record.item,
        "title": record.title,
        "subtitle": record.subtitle,
        "url": record.url,
        "image_url": record.image_url,
        "categories": record.categories,
        "score": score,
    }


def _filled(catalog: CatalogIndex, ranking: Ranking, filters: Filters, n: int) -> list[Reply]:
    """The model's ranking, made up to n with newcomers."""
    scored = list(zip(ranking.items, ranking.scores, strict=True))
    lowest = min([0.0, *ranking.scores])
    scored += [(item, lowest) for item in _newcomers(catalog, filters, 0, n - len(scored))]
    return [entry(catalog.records[item], score) for item, score in scored]


def _by_rating_counts(snapshot: Snapshot, filters: Filters, n: int, offset: int = 0) -> list[Reply]:
    catalog, counts, stop = snapshot.catalog, snapshot.rating_counts, offset + n
    rated = _most_rated(snapshot, filters, stop)
    # The page reaches past `rated` only if that holds every eligible item with a rating.
    unrated = _newcomers(catalog, filters.without(rated), offset - len(rated), stop - len(rated))
    return [entry(catalog.records[item], float(counts.get(item, 0))) for item in rated[offset:] + unrated]


def _most_rated(snapshot: Snapshot, filters: Filters, n: int) -> list[str]:
    counts, records = snapshot.rating_counts, snapshot.catalog.records
    if filters.candidates is None and filters.categories is None:
        return list(islice((item for item in counts if item in records and filters.allow(records[item])), n))
    rated = (item for item in snapshot.catalog.newcomers(filters) if item in counts)
    return heapq.nlargest(n, rated, key=counts.__getitem__)


def _newcomers(catalog: CatalogIndex, filters: Filters, start: int, stop: int) -> list[str]:
    """A slice of the eligible items that no model knows. Places below zero belong to the ranked part."""
    return list(islice(catalog.newcomers(filters), max(start, 0), stop)) if stop > 0 else []
