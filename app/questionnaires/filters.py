"""The filters and rules that a questionnaire starts with, and the limits on those that a browser sends."""

from collections.abc import Collection
from typing import Any

from app.catalog.attributes import CATEGORIES
from app.core.errors import Forbidden
from app.questionnaires.schemas import MOST_UNKNOWN_CATEGORIES, StartRequest
from app.serving.index import CatalogIndex
from app.serving.rules import RuleFields
from app.serving.where import tests_in


def filters_to_store(request: StartRequest, known_to: CatalogIndex | None) -> dict[str, Any]:
    """Return the request's filters as they are stored.

    With `known_to`, only names in the catalogue are kept, so an anonymous caller cannot store any text.
    """
    candidates, categories, exclude, *_ = request.filters()
    if candidates is not None:
        candidates, exclude = frozenset(candidates) - exclude, frozenset()
    if known_to is not None:
        candidates = candidates and frozenset(filter(known_to.records.__contains__, candidates))
        exclude = frozenset(filter(known_to.records.__contains__, exclude))
        if categories:
            categories = categories.difference(
                known_to.unknown_categories(categories)[MOST_UNKNOWN_CATEGORIES:]
            )
    named = {"candidates": candidates, "categories": categories, "exclude": exclude}
    stored: dict[str, Any] = {name: None if own is None else sorted(own) for name, own in named.items()}
    rules = request.model_dump(include=set(RuleFields.model_fields), exclude_defaults=True)
    further = {name: own for name, own in (("where", request.where), ("rules", rules)) if own}
    return stored | further


def check_offered(request: StartRequest, offered: Collection[str]) -> None:
    """Refuse a browser's condition on an attribute that is not public, since its results would reveal it."""
    where = request.filters().where
    for field, condition in (*request.conditions(), *([("where", where)] if where else ())):
        if any(test.name not in (CATEGORIES, *offered) for test in tests_in(condition)):
            raise Forbidden(
                f"{field}: without a key, only the attributes in FORETASTE_PUBLIC_ATTRIBUTES may be named."
            )
