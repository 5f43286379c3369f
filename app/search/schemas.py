"""A search and its reply."""

from pydantic import ConfigDict

from app.recommendations.schemas import PageRequest
from app.serving.schemas import Warned
from app.serving.searching import QueryFields, Results, WeightFields


class SearchRequest(WeightFields, QueryFields, PageRequest):
    """`in_order` has no effect here."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"query": "salt raod", "facets": ["categories"]}]}
    )

    def excluding(self) -> frozenset[str] | None:
        return frozenset() if self.has_text else None


class SearchReply(Results, Warned):
    model_version: int | None
