"""From a request to its reply, on one snapshot."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice

from app.core.errors import NoRatings
from app.core.values import now, to_microseconds
from app.events.profiles import with_events
from app.ratings.scale import check_on_scale
from app.ratings.schemas import ScaleReply
from app.recommendations.schemas import (
    BuyAgainRequest,
    PageRequest,
    PredictionsReply,
    PredictionsRequest,
    ProfileRequest,
    QuestionsReply,
    QuestionsRequest,
    RecommendationsRequest,
    SegmentsReply,
    SegmentsRequest,
    SimilarItemsReply,
    SimilarItemsRequest,
)
from app.serving import lists
from app.serving.index import Filters
from app.serving.schemas import BuyAgainReply, RecommendationsReply, Warned
from app.serving.snapshot import Snapshot
from app.traits.schemas import lacking, overridden
from models.compute.cohort import next_stage
from models.data.profile import Profile, in_order
from models.ranking.products import source_ids


def build_profile(
    snapshot: Snapshot,
    request: ProfileRequest,
    stored: Profile,
    excluding: Collection[str] | None,
    *,
    is_visitor: bool,
) -> Profile:
    if request.traits:
        # A visitor could find out a stored one, by trying values until the list stays as it was.
        given = lacking(stored.traits, request.traits) if is_visitor else request.traits
        stored = replace(stored, traits=overridden(stored.traits, given))
    if not (request.ratings or request.answers or request.picks or request.interests or request.events):
        return stored if request.at is None else replace(stored, at=to_microseconds(request.at))
    for field, entries in (("ratings", request.ratings), ("answers", request.answers)):
        values = [given.rating for given in entries]
        if snapshot.scale is not None and not snapshot.usual_ratings.issuperset(values):
            check_on_scale(snapshot.scale, values, field)
    ratings = {given.item: given.rating for given in request.ratings}
    answers = {item: value for item, value in stored.answers.items() if value is None or item not in ratings}
    times = {item: time for item, time in stored.times.items() if item not in ratings}
    for answer in request.answers:
        if answer.rating is not None:
            answers[answer.item] = answer.rating
            times.pop(answer.item, None)
        else:
            answers.setdefault(answer.item)
    picks = {**stored.picks, **{each.item: each.picked for each in request.picks}}
    at = to_microseconds(request.at) if request.at else stored.at
    if at is None and snapshot.newest_event is not None:
        at = min(snapshot.newest_event, now())
    told = {**stored.ratings, **ratings}, answers, times, picks, (*stored.interests, *request.interests)
    done = stored.events, stored.disliked, stored.excluded, stored.bought, stored.log
    profile = Profile(*told, *done, at, stored.traits)
    if not request.events:
        return profile
    events = [
        (own.item, own.type, to_microseconds(own.timestamp) if own.timestamp else None, own.value, own.order)
        for own in request.events
    ]
    return with_events(profile, in_order(events, now()), snapshot.known_types, excluding)


def predict(snapshot: Snapshot, profile: Profile, request: PredictionsRequest) -> PredictionsReply:
    version, model = snapshot.require_version(), snapshot.model
    if not model.predicts_ratings:
        raise NoRatings(
            f"Model version {version} was trained on events alone, so it cannot predict ratings. "
            "Ask for recommendations, or add ratings and retrain."
        )
    found = model.predict(profile, request.items, snapshot.catalog.categories_of, snapshot.catalog)
    next_stage()
    columns = (found.mean, found.median, found.std, found.probabilities, found.known)
    rows = zip(request.items, *(column.tolist() for column in columns), strict=True)
    return {
        "model_version": version,
        "scale": _predicted_scale(snapshot),
        "unknown_items": model.unknown_items(profile, snapshot.catalog),
        "predictions": [
            {"item": item, "rating": mean, "median": median, "std": std, "probabilities": p, "known": known}
            for item, mean, median, std, p, known in rows
        ],
    }


def ask(snapshot: Snapshot, profile: Profile, request: QuestionsRequest) -> QuestionsReply:
    filters = request.filters()
    if request.format == "grid":
        asked = lists.grid(snapshot, profile, filters, request.n)
    else:
        asked = lists.next_questions(snapshot, profile, filters, request.n, request.strategy, explore=True)
    return {
        "model_version": snapshot.version,
        "scale": snapshot.scale_reply,
        "questions": asked,
        **lists.warned(snapshot, filters, types=request.named_types(), interests=request.interests),
    }


def recommend(snapshot: Snapshot, profile: Profile, request: RecommendationsRequest) -> RecommendationsReply:
    filters = request.filters()
    found = lists.recommendations(snapshot, profile, filters, request.n, request.offset, rule_fields=request)
    return {**found, **_warned(snapshot, filters, request)}


def segments(snapshot: Snapshot, profile: Profile, request: SegmentsRequest) -> SegmentsReply:
    filters, further = request.filters(), lists.segment_warnings(snapshot, request.by)
    found = lists.segments(
        snapshot, profile, filters, request.by, request.items_each, 0, request, skipped=request.offset
    )
    return {
        "model_version": snapshot.version,
        "segments": list(islice(found, request.n)),
        **_warned(snapshot, filters, request, further),
    }


def similar_items(snapshot: Snapshot, profile: Profile, request: SimilarItemsRequest) -> SimilarItemsReply:
    cart, filters, catalog = request.cart(), request.filters(), snapshot.catalog
    sources, further = source_ids(catalog, cart), request.warnings(catalog, cart)
    return {
        "model_version": snapshot.require_version(),
        "known": any(sources.get(item, item) in snapshot.model.items for item in cart),
        "items": lists.similar_items(
            snapshot, cart, profile, filters, request.n, request.offset, request, request
        ),
        **_warned(snapshot, filters, request, further),
    }


def buy_again(snapshot: Snapshot, profile: Profile, request: BuyAgainRequest) -> BuyAgainReply:
    filters = request.filters()
    return {
        "model_version": snapshot.version,
        "items": lists.buy_again(snapshot, profile, filters, request.n, request.offset, request),
        **_warned(snapshot, filters, request),
    }


def _warned(
    snapshot: Snapshot, filters: Filters, request: PageRequest, further: Sequence[str] = ()
) -> Warned:
    return lists.warned(snapshot, filters, request, request.named_types(), request.interests, further)


def _predicted_scale(snapshot: Snapshot) -> ScaleReply:
    """Return the scale that the probabilities refer to: the version's, even if it has since changed."""
    own = snapshot.model.rating_model.scale
    current = snapshot.scale_reply or ScaleReply.of(own)
    return current if own == snapshot.scale else current.model_copy(update={"values": own.values.tolist()})
