# Generated from docs/openapi.json by `make clients`. Do not edit.

from typing import IO, Literal, cast

from . import types
from ._events import with_event_ids
from ._transport import Transport, segment


class Operations(Transport):
    def predict(
        self, body: types.PredictionsRequest, *, timeout: float | None = None
    ) -> types.PredictionsReply:
        """Predict a person's ratings.

        `POST /v1/predictions`
        """
        return cast(
            "types.PredictionsReply",
            self._send("POST", "/v1/predictions", body=body, repeatable=True, timeout=timeout),
        )

    def ask(self, body: types.QuestionsRequest, *, timeout: float | None = None) -> types.QuestionsReply:
        """Choose what to ask a person next.

        `POST /v1/questions`
        """
        return cast(
            "types.QuestionsReply",
            self._send("POST", "/v1/questions", body=body, repeatable=True, timeout=timeout),
        )

    def recommend(
        self, body: types.RecommendationsRequest, *, timeout: float | None = None
    ) -> types.RecommendationsReply:
        """Recommend items to a person.

        `POST /v1/recommendations`
        """
        return cast(
            "types.RecommendationsReply",
            self._send("POST", "/v1/recommendations", body=body, repeatable=True, timeout=timeout),
        )

    def rank_segments(
        self, body: types.SegmentsRequest, *, timeout: float | None = None
    ) -> types.SegmentsReply:
        """Rank authors, brands or categories.

        `POST /v1/segments`
        """
        return cast(
            "types.SegmentsReply",
            self._send("POST", "/v1/segments", body=body, repeatable=True, timeout=timeout),
        )

    def find_similar(
        self, body: types.SimilarItemsRequest, *, timeout: float | None = None
    ) -> types.SimilarItemsReply:
        """Find items like an item or a cart.

        `POST /v1/similar-items`
        """
        return cast(
            "types.SimilarItemsReply",
            self._send("POST", "/v1/similar-items", body=body, repeatable=True, timeout=timeout),
        )

    def buy_again(self, body: types.BuyAgainRequest, *, timeout: float | None = None) -> types.BuyAgainReply:
        """List what a person may buy again.

        `POST /v1/buy-again`
        """
        return cast(
            "types.BuyAgainReply",
            self._send("POST", "/v1/buy-again", body=body, repeatable=True, timeout=timeout),
        )

    def list_categories(
        self, *, n: int | None = None, offset: int | None = None, timeout: float | None = None
    ) -> types.CategoriesReply:
        """List the categories.

        `GET /v1/categories`
        """
        return cast(
            "types.CategoriesReply",
            self._send(
                "GET", "/v1/categories", query={"n": n, "offset": offset}, repeatable=True, timeout=timeout
            ),
        )

    def get_placement_list(
        self, name: str, body: types.ListRequest, *, timeout: float | None = None
    ) -> types.PlacementList:
        """Get a placement's list.

        `POST /v1/placements/{name}`
        """
        return cast(
            "types.PlacementList",
            self._send(
                "POST", f"/v1/placements/{segment(name)}", body=body, repeatable=True, timeout=timeout
            ),
        )

    def get_page(self, body: types.PageRequest, *, timeout: float | None = None) -> types.PageReply:
        """Get the rows of a page.

        `POST /v1/pages`
        """
        return cast(
            "types.PageReply", self._send("POST", "/v1/pages", body=body, repeatable=True, timeout=timeout)
        )

    def search(self, body: types.SearchRequest, *, timeout: float | None = None) -> types.SearchReply:
        """Search the catalogue.

        `POST /v1/search`
        """
        return cast(
            "types.SearchReply",
            self._send("POST", "/v1/search", body=body, repeatable=False, timeout=timeout),
        )

    def search_items(
        self,
        *,
        q: str | None = None,
        hidden: bool | None = None,
        group: str | int | None = None,
        n: int | None = None,
        offset: int | None = None,
        timeout: float | None = None,
    ) -> types.ItemPage:
        """List or search items.

        `GET /v1/items`
        """
        return cast(
            "types.ItemPage",
            self._send(
                "GET",
                "/v1/items",
                query={"q": q, "hidden": hidden, "group": group, "n": n, "offset": offset},
                repeatable=True,
                timeout=timeout,
            ),
        )

    def write_items(self, body: types.ItemsRequest, *, timeout: float | None = None) -> types.WriteCounts:
        """Add or replace many items.

        `POST /v1/items`
        """
        return cast(
            "types.WriteCounts", self._send("POST", "/v1/items", body=body, repeatable=True, timeout=timeout)
        )

    def patch_items(self, body: types.PatchRequest, *, timeout: float | None = None) -> types.PatchCounts:
        """Change parts of many items.

        `PATCH /v1/items`
        """
        return cast(
            "types.PatchCounts", self._send("PATCH", "/v1/items", body=body, repeatable=True, timeout=timeout)
        )

    def write_events(self, body: types.EventsRequest, *, timeout: float | None = None) -> types.EventCounts:
        """Add events.

        `POST /v1/events`
        """
        return cast(
            "types.EventCounts",
            self._send("POST", "/v1/events", body=with_event_ids(body), repeatable=True, timeout=timeout),
        )

    def list_events(
        self,
        *,
        user: str | int,
        n: int | None = None,
        offset: int | None = None,
        timeout: float | None = None,
    ) -> types.EventPage:
        """List a user's events.

        `GET /v1/events`
        """
        return cast(
            "types.EventPage",
            self._send(
                "GET",
                "/v1/events",
                query={"user": user, "n": n, "offset": offset},
                repeatable=True,
                timeout=timeout,
            ),
        )

    def delete_events(
        self,
        *,
        user: str | int,
        item: str | int | None = None,
        type: str | None = None,
        timeout: float | None = None,
    ) -> types.DeletedEvents:
        """Delete a user's events.

        `DELETE /v1/events`
        """
        return cast(
            "types.DeletedEvents",
            self._send(
                "DELETE",
                "/v1/events",
                query={"user": user, "item": item, "type": type},
                repeatable=True,
                timeout=timeout,
            ),
        )

    def list_trending(
        self, body: types.TrendingRequest, *, timeout: float | None = None
    ) -> types.TrendingReply:
        """List what is trending.

        `POST /v1/trending`
        """
        return cast(
            "types.TrendingReply",
            self._send("POST", "/v1/trending", body=body, repeatable=True, timeout=timeout),
        )

    def start_questionnaire(
        self, body: types.StartRequest | None = None, *, timeout: float | None = None
    ) -> types.StartedQuestionnaire:
        """Start a questionnaire.

        `POST /v1/questionnaires`
        """
        return cast(
            "types.StartedQuestionnaire",
            self._send("POST", "/v1/questionnaires", body=body, repeatable=False, timeout=timeout),
        )

    def read_questionnaire(self, id: str | int, *, timeout: float | None = None) -> types.QuestionnaireState:
        """Resume a questionnaire.

        `GET /v1/questionnaires/{id}`
        """
        return cast(
            "types.QuestionnaireState",
            self._send("GET", f"/v1/questionnaires/{segment(id)}", repeatable=True, timeout=timeout),
        )

    def delete_questionnaire(self, id: str | int, *, timeout: float | None = None) -> None:
        """Delete a questionnaire.

        `DELETE /v1/questionnaires/{id}`
        """
        self._send("DELETE", f"/v1/questionnaires/{segment(id)}", repeatable=True, timeout=timeout)

    def answer_questionnaire(
        self, id: str | int, body: types.AnswersRequest, *, timeout: float | None = None
    ) -> types.QuestionnaireState:
        """Answer, pick, or name interests.

        `POST /v1/questionnaires/{id}/answers`
        """
        return cast(
            "types.QuestionnaireState",
            self._send(
                "POST",
                f"/v1/questionnaires/{segment(id)}/answers",
                body=body,
                repeatable=True,
                timeout=timeout,
            ),
        )

    def undo_answer(
        self, id: str | int, item: str | int, *, timeout: float | None = None
    ) -> types.QuestionnaireState:
        """Undo an answer.

        `DELETE /v1/questionnaires/{id}/answers/{item}`
        """
        return cast(
            "types.QuestionnaireState",
            self._send(
                "DELETE",
                f"/v1/questionnaires/{segment(id)}/answers/{segment(item)}",
                repeatable=True,
                timeout=timeout,
            ),
        )

    def undo_screen(
        self, id: str | int, number: int, *, keep_ticks: bool | None = None, timeout: float | None = None
    ) -> types.QuestionnaireState:
        """Undo a screen of covers.

        `DELETE /v1/questionnaires/{id}/screens/{number}`
        """
        return cast(
            "types.QuestionnaireState",
            self._send(
                "DELETE",
                f"/v1/questionnaires/{segment(id)}/screens/{segment(number)}",
                query={"keep_ticks": keep_ticks},
                repeatable=True,
                timeout=timeout,
            ),
        )

    def undo_interests(self, id: str | int, *, timeout: float | None = None) -> types.QuestionnaireState:
        """Undo the interests.

        `DELETE /v1/questionnaires/{id}/interests`
        """
        return cast(
            "types.QuestionnaireState",
            self._send(
                "DELETE", f"/v1/questionnaires/{segment(id)}/interests", repeatable=True, timeout=timeout
            ),
        )

    def list_questionnaire_categories(
        self, id: str | int, *, n: int | None = None, offset: int | None = None, timeout: float | None = None
    ) -> types.CategoriesReply:
        """List the categories to choose from.

        `GET /v1/questionnaires/{id}/categories`
        """
        return cast(
            "types.CategoriesReply",
            self._send(
                "GET",
                f"/v1/questionnaires/{segment(id)}/categories",
                query={"n": n, "offset": offset},
                repeatable=True,
                timeout=timeout,
            ),
        )

    def recommend_from_questionnaire(
        self, id: str | int, *, n: int | None = None, offset: int | None = None, timeout: float | None = None
    ) -> types.RecommendationsReply:
        """Recommend from answers.

        `GET /v1/questionnaires/{id}/recommendations`
        """
        return cast(
            "types.RecommendationsReply",
            self._send(
                "GET",
                f"/v1/questionnaires/{segment(id)}/recommendations",
                query={"n": n, "offset": offset},
                repeatable=True,
                timeout=timeout,
            ),
        )

    def search_questionnaire_items(
        self,
        id: str | int,
        *,
        n: int | None = None,
        offset: int | None = None,
        q: str | None = None,
        limit: int | None = None,
        rated: bool | None = None,
        timeout: float | None = None,
    ) -> types.FoundItems:
        """Search for an item to rate.

        `GET /v1/questionnaires/{id}/items`
        """
        return cast(
            "types.FoundItems",
            self._send(
                "GET",
                f"/v1/questionnaires/{segment(id)}/items",
                query={"n": n, "offset": offset, "q": q, "limit": limit, "rated": rated},
                repeatable=True,
                timeout=timeout,
            ),
        )

    def link_questionnaire(
        self, id: str | int, body: types.LinkRequest, *, timeout: float | None = None
    ) -> types.LinkedQuestionnaire:
        """Link a questionnaire to a user.

        `PUT /v1/questionnaires/{id}/user`
        """
        return cast(
            "types.LinkedQuestionnaire",
            self._send(
                "PUT", f"/v1/questionnaires/{segment(id)}/user", body=body, repeatable=True, timeout=timeout
            ),
        )

    def replace_token(self, id: str | int, *, timeout: float | None = None) -> types.NewToken:
        """Replace a questionnaire's token.

        `POST /v1/questionnaires/{id}/token`
        """
        return cast(
            "types.NewToken",
            self._send("POST", f"/v1/questionnaires/{segment(id)}/token", repeatable=False, timeout=timeout),
        )

    def write_ratings(self, body: types.RatingsRequest, *, timeout: float | None = None) -> types.WriteCounts:
        """Add, change or delete ratings.

        `POST /v1/ratings`
        """
        return cast(
            "types.WriteCounts",
            self._send("POST", "/v1/ratings", body=body, repeatable=True, timeout=timeout),
        )

    def export_user(self, id: str | int, *, timeout: float | None = None) -> types.UserExport:
        """Export all that is stored of a person.

        `GET /v1/users/{id}/export`
        """
        return cast(
            "types.UserExport",
            self._send("GET", f"/v1/users/{segment(id)}/export", repeatable=True, timeout=timeout),
        )

    def read_user(self, id: str | int, *, timeout: float | None = None) -> types.User:
        """Read what is stored about a user.

        `GET /v1/users/{id}`
        """
        return cast(
            "types.User", self._send("GET", f"/v1/users/{segment(id)}", repeatable=True, timeout=timeout)
        )

    def erase_user(self, id: str | int, *, timeout: float | None = None) -> None:
        """Erase a user.

        `DELETE /v1/users/{id}`
        """
        self._send("DELETE", f"/v1/users/{segment(id)}", repeatable=True, timeout=timeout)

    def put_traits(
        self, id: str | int, body: types.TraitsWrite, *, timeout: float | None = None
    ) -> types.UserTraits:
        """Replace a user's traits.

        `PUT /v1/users/{id}/traits`
        """
        return cast(
            "types.UserTraits",
            self._send("PUT", f"/v1/users/{segment(id)}/traits", body=body, repeatable=True, timeout=timeout),
        )

    def patch_traits(
        self, id: str | int, body: types.TraitsWrite, *, timeout: float | None = None
    ) -> types.UserTraits:
        """Change some of a user's traits.

        `PATCH /v1/users/{id}/traits`
        """
        return cast(
            "types.UserTraits",
            self._send(
                "PATCH", f"/v1/users/{segment(id)}/traits", body=body, repeatable=True, timeout=timeout
            ),
        )

    def merge_users(self, body: types.MergeRequest, *, timeout: float | None = None) -> types.MergeCounts:
        """Merge a user into another.

        `POST /v1/user-merges`
        """
        return cast(
            "types.MergeCounts",
            self._send("POST", "/v1/user-merges", body=body, repeatable=True, timeout=timeout),
        )

    def create_visitor_token(
        self, body: types.TokenRequest, *, timeout: float | None = None
    ) -> types.VisitorToken:
        """Make a token for a visitor's browser.

        `POST /v1/visitor-tokens`
        """
        return cast(
            "types.VisitorToken",
            self._send("POST", "/v1/visitor-tokens", body=body, repeatable=True, timeout=timeout),
        )

    def end_visitor_tokens(self, *, user: str | int | None = None, timeout: float | None = None) -> None:
        """End tokens.

        `DELETE /v1/visitor-tokens`
        """
        self._send("DELETE", "/v1/visitor-tokens", query={"user": user}, repeatable=True, timeout=timeout)

    def read_scale(self, *, timeout: float | None = None) -> types.ScaleReply:
        """Read the rating scale.

        `GET /v1/admin/scale`
        """
        return cast(
            "types.ScaleReply", self._send("GET", "/v1/admin/scale", repeatable=True, timeout=timeout)
        )

    def put_scale(self, body: types.ScaleRequest, *, timeout: float | None = None) -> types.ScaleReply:
        """Set the rating scale.

        `PUT /v1/admin/scale`
        """
        return cast(
            "types.ScaleReply",
            self._send("PUT", "/v1/admin/scale", body=body, repeatable=True, timeout=timeout),
        )

    def list_event_types(self, *, timeout: float | None = None) -> types.EventTypes:
        """List the types of events.

        `GET /v1/admin/event-types`
        """
        return cast(
            "types.EventTypes", self._send("GET", "/v1/admin/event-types", repeatable=True, timeout=timeout)
        )

    def put_event_type(
        self, type: str, body: types.EventTypeRequest, *, timeout: float | None = None
    ) -> types.EventType:
        """Say what a type of event means.

        `PUT /v1/admin/event-types/{type}`
        """
        return cast(
            "types.EventType",
            self._send(
                "PUT", f"/v1/admin/event-types/{segment(type)}", body=body, repeatable=True, timeout=timeout
            ),
        )

    def list_placements(self, *, timeout: float | None = None) -> types.Placements:
        """List the placements.

        `GET /v1/admin/placements`
        """
        return cast(
            "types.Placements", self._send("GET", "/v1/admin/placements", repeatable=True, timeout=timeout)
        )

    def put_placement(
        self, name: str, body: types.PlacementInput, *, timeout: float | None = None
    ) -> types.PlacementOutput:
        """Define a placement.

        `PUT /v1/admin/placements/{name}`
        """
        return cast(
            "types.PlacementOutput",
            self._send(
                "PUT", f"/v1/admin/placements/{segment(name)}", body=body, repeatable=True, timeout=timeout
            ),
        )

    def read_placement(self, name: str, *, timeout: float | None = None) -> types.PlacementOutput:
        """Read a placement.

        `GET /v1/admin/placements/{name}`
        """
        return cast(
            "types.PlacementOutput",
            self._send("GET", f"/v1/admin/placements/{segment(name)}", repeatable=True, timeout=timeout),
        )

    def delete_placement(self, name: str, *, timeout: float | None = None) -> None:
        """Delete a placement.

        `DELETE /v1/admin/placements/{name}`
        """
        self._send("DELETE", f"/v1/admin/placements/{segment(name)}", repeatable=True, timeout=timeout)

    def read_placement_report(
        self,
        name: str,
        *,
        days: int | None = None,
        goal: str | None = None,
        measure: Literal["rate", "value"] | None = None,
        comparison: int | None = None,
        timeout: float | None = None,
    ) -> types.Report:
        """See how a placement's variants are doing.

        `GET /v1/admin/placements/{name}/report`
        """
        return cast(
            "types.Report",
            self._send(
                "GET",
                f"/v1/admin/placements/{segment(name)}/report",
                query={"days": days, "goal": goal, "measure": measure, "comparison": comparison},
                repeatable=True,
                timeout=timeout,
            ),
        )

    def estimate_experiment(
        self, name: str, body: types.EstimateRequest, *, timeout: float | None = None
    ) -> types.Estimate:
        """Estimate how long an experiment would take.

        `POST /v1/admin/placements/{name}/estimates`
        """
        return cast(
            "types.Estimate",
            self._send(
                "POST",
                f"/v1/admin/placements/{segment(name)}/estimates",
                body=body,
                repeatable=True,
                timeout=timeout,
            ),
        )

    def roll_out_variant(
        self, name: str, body: types.Rollout, *, timeout: float | None = None
    ) -> types.PlacementOutput:
        """Give everyone one variant.

        `POST /v1/admin/placements/{name}/rollout`
        """
        return cast(
            "types.PlacementOutput",
            self._send(
                "POST",
                f"/v1/admin/placements/{segment(name)}/rollout",
                body=body,
                repeatable=False,
                timeout=timeout,
            ),
        )

    def preview_placement(self, body: types.PreviewRequest, *, timeout: float | None = None) -> types.Preview:
        """Try a definition.

        `POST /v1/admin/placement-previews`
        """
        return cast(
            "types.Preview",
            self._send("POST", "/v1/admin/placement-previews", body=body, repeatable=True, timeout=timeout),
        )

    def read_synonyms(self, *, timeout: float | None = None) -> types.SynonymList:
        """Read the synonyms.

        `GET /v1/admin/synonyms`
        """
        return cast(
            "types.SynonymList", self._send("GET", "/v1/admin/synonyms", repeatable=True, timeout=timeout)
        )

    def put_synonyms(self, body: types.SynonymList, *, timeout: float | None = None) -> types.SynonymList:
        """Replace the synonyms.

        `PUT /v1/admin/synonyms`
        """
        return cast(
            "types.SynonymList",
            self._send("PUT", "/v1/admin/synonyms", body=body, repeatable=True, timeout=timeout),
        )

    def list_missed_searches(
        self,
        *,
        found: Literal["nothing", "part"] | None = None,
        days: int | None = None,
        n: int | None = None,
        timeout: float | None = None,
    ) -> types.MissedSearches:
        """List the queries that found nothing.

        `GET /v1/admin/missed-searches`
        """
        return cast(
            "types.MissedSearches",
            self._send(
                "GET",
                "/v1/admin/missed-searches",
                query={"found": found, "days": days, "n": n},
                repeatable=True,
                timeout=timeout,
            ),
        )

    def list_attributes(
        self, *, q: str | None = None, n: int | None = None, timeout: float | None = None
    ) -> types.Attributes:
        """List the items' attributes.

        `GET /v1/admin/attributes`
        """
        return cast(
            "types.Attributes",
            self._send(
                "GET", "/v1/admin/attributes", query={"q": q, "n": n}, repeatable=True, timeout=timeout
            ),
        )

    def list_attribute_values(
        self, *, q: str | None = None, n: int | None = None, name: str, timeout: float | None = None
    ) -> types.AttributeValues:
        """List an attribute's values.

        `GET /v1/admin/attribute-values`
        """
        return cast(
            "types.AttributeValues",
            self._send(
                "GET",
                "/v1/admin/attribute-values",
                query={"q": q, "n": n, "name": name},
                repeatable=True,
                timeout=timeout,
            ),
        )

    def count_matching_items(
        self, body: types.CountRequest, *, timeout: float | None = None
    ) -> types.ItemCounts:
        """Count the items that a filter or a rule matches.

        `POST /v1/admin/item-counts`
        """
        return cast(
            "types.ItemCounts",
            self._send("POST", "/v1/admin/item-counts", body=body, repeatable=False, timeout=timeout),
        )

    def put_item(self, id: str | int, body: types.ItemFields, *, timeout: float | None = None) -> types.Item:
        """Add or replace an item.

        `PUT /v1/items/{id}`
        """
        return cast(
            "types.Item",
            self._send("PUT", f"/v1/items/{segment(id)}", body=body, repeatable=True, timeout=timeout),
        )

    def patch_item(
        self, id: str | int, body: types.ItemChanges, *, timeout: float | None = None
    ) -> types.Item:
        """Change parts of an item.

        `PATCH /v1/items/{id}`
        """
        return cast(
            "types.Item",
            self._send("PATCH", f"/v1/items/{segment(id)}", body=body, repeatable=True, timeout=timeout),
        )

    def read_item(self, id: str | int, *, timeout: float | None = None) -> types.Item:
        """Read an item.

        `GET /v1/items/{id}`
        """
        return cast(
            "types.Item", self._send("GET", f"/v1/items/{segment(id)}", repeatable=True, timeout=timeout)
        )

    def delete_item(self, id: str | int, *, timeout: float | None = None) -> None:
        """Delete an item.

        `DELETE /v1/items/{id}`
        """
        self._send("DELETE", f"/v1/items/{segment(id)}", repeatable=True, timeout=timeout)

    def list_imports(
        self, *, n: int | None = None, offset: int | None = None, timeout: float | None = None
    ) -> types.ImportPage:
        """List imports.

        `GET /v1/admin/imports`
        """
        return cast(
            "types.ImportPage",
            self._send(
                "GET", "/v1/admin/imports", query={"n": n, "offset": offset}, repeatable=True, timeout=timeout
            ),
        )

    def upload_file(
        self,
        file: bytes | IO[bytes],
        *,
        format: str | None = None,
        recipe: str | None = None,
        scale: str | None = None,
        columns: str | None = None,
        set: list[str] | None = None,
        decimal: Literal["point", "comma"] | None = None,
        separator: str | None = None,
        encoding: str | None = None,
        header: bool | None = None,
        sheet: str | None = None,
        date_order: Literal["day-first", "month-first"] | None = None,
        time_unit: Literal["s", "ms", "us", "ns"] | None = None,
        not_rated: list[str] | None = None,
        rating_words: str | None = None,
        type: str | None = None,
        attributes: str | None = None,
        attribute_types: str | None = None,
        mirror: bool | None = None,
        source: str | int | None = None,
        force: bool | None = None,
        restore_deleted: bool | None = None,
        keep_rounded_ids: bool | None = None,
        dry_run: bool | None = None,
        skip_bad_rows: bool | None = None,
        kind: Literal["ratings", "items", "events", "users"],
        name: str | None = None,
        timeout: float | None = None,
    ) -> types.JobReply:
        """Import a file.

        `POST /v1/admin/imports`
        """
        return cast(
            "types.JobReply",
            self._send(
                "POST",
                "/v1/admin/imports",
                file=file,
                query={
                    "format": format,
                    "recipe": recipe,
                    "scale": scale,
                    "columns": columns,
                    "set": set,
                    "decimal": decimal,
                    "separator": separator,
                    "encoding": encoding,
                    "header": header,
                    "sheet": sheet,
                    "date_order": date_order,
                    "time_unit": time_unit,
                    "not_rated": not_rated,
                    "rating_words": rating_words,
                    "type": type,
                    "attributes": attributes,
                    "attribute_types": attribute_types,
                    "mirror": mirror,
                    "source": source,
                    "force": force,
                    "restore_deleted": restore_deleted,
                    "keep_rounded_ids": keep_rounded_ids,
                    "dry_run": dry_run,
                    "skip_bad_rows": skip_bad_rows,
                    "kind": kind,
                    "name": name,
                },
                repeatable=False,
                timeout=timeout,
            ),
        )

    def undo_import(self, id: str, *, timeout: float | None = None) -> types.DeletedEvents:
        """Take back the events that an import added.

        `POST /v1/admin/imports/{id}/undo`
        """
        return cast(
            "types.DeletedEvents",
            self._send("POST", f"/v1/admin/imports/{segment(id)}/undo", repeatable=True, timeout=timeout),
        )

    def confirm_import(
        self, id: str, body: types.Confirmation | None = None, *, timeout: float | None = None
    ) -> types.JobReply:
        """Import the file of a dry run or a failed job.

        `POST /v1/admin/imports/{id}/confirm`
        """
        return cast(
            "types.JobReply",
            self._send(
                "POST",
                f"/v1/admin/imports/{segment(id)}/confirm",
                body=body,
                repeatable=False,
                timeout=timeout,
            ),
        )

    def read_rejects(self, id: str, *, timeout: float | None = None) -> str:
        """Fetch the rows that an import skipped.

        `GET /v1/admin/imports/{id}/rejects`
        """
        return cast(
            "str",
            self._send(
                "GET", f"/v1/admin/imports/{segment(id)}/rejects", text=True, repeatable=True, timeout=timeout
            ),
        )

    def list_feeds(self, *, timeout: float | None = None) -> types.Feeds:
        """List the feeds.

        `GET /v1/admin/feeds`
        """
        return cast("types.Feeds", self._send("GET", "/v1/admin/feeds", repeatable=True, timeout=timeout))

    def put_feed(self, name: str, body: types.FeedRequest, *, timeout: float | None = None) -> types.Feed:
        """Define a feed.

        `PUT /v1/admin/feeds/{name}`
        """
        return cast(
            "types.Feed",
            self._send(
                "PUT", f"/v1/admin/feeds/{segment(name)}", body=body, repeatable=True, timeout=timeout
            ),
        )

    def read_feed(self, name: str, *, timeout: float | None = None) -> types.Feed:
        """Read a feed.

        `GET /v1/admin/feeds/{name}`
        """
        return cast(
            "types.Feed",
            self._send("GET", f"/v1/admin/feeds/{segment(name)}", repeatable=True, timeout=timeout),
        )

    def delete_feed(self, name: str, *, timeout: float | None = None) -> None:
        """Delete a feed.

        `DELETE /v1/admin/feeds/{name}`
        """
        self._send("DELETE", f"/v1/admin/feeds/{segment(name)}", repeatable=True, timeout=timeout)

    def run_feed(self, name: str, *, timeout: float | None = None) -> types.JobReply:
        """Fetch a feed now.

        `POST /v1/admin/feeds/{name}/run`
        """
        return cast(
            "types.JobReply",
            self._send("POST", f"/v1/admin/feeds/{segment(name)}/run", repeatable=False, timeout=timeout),
        )

    def write_segment_messages(
        self, body: types.SegmentMessage | list[types.SegmentMessage], *, timeout: float | None = None
    ) -> types.SegmentCounts:
        """Take Segment's or RudderStack's messages.

        `POST /v1/sources/segment`
        """
        return cast(
            "types.SegmentCounts",
            self._send("POST", "/v1/sources/segment", body=body, repeatable=True, timeout=timeout),
        )

    def retrain(
        self, body: types.RetrainRequest | None = None, *, timeout: float | None = None
    ) -> types.JobReply:
        """Train a new model.

        `POST /v1/admin/retrain`
        """
        return cast(
            "types.JobReply",
            self._send("POST", "/v1/admin/retrain", body=body, repeatable=False, timeout=timeout),
        )

    def list_models(self, *, timeout: float | None = None) -> types.ModelsReply:
        """List model versions.

        `GET /v1/admin/models`
        """
        return cast(
            "types.ModelsReply", self._send("GET", "/v1/admin/models", repeatable=True, timeout=timeout)
        )

    def read_model(self, version: int, *, timeout: float | None = None) -> types.ModelDetails:
        """See a version, and what it learned.

        `GET /v1/admin/models/{version}`
        """
        return cast(
            "types.ModelDetails",
            self._send("GET", f"/v1/admin/models/{segment(version)}", repeatable=True, timeout=timeout),
        )

    def activate_model(self, version: int, *, timeout: float | None = None) -> types.ActivatedModel:
        """Activate a version, or roll back.

        `POST /v1/admin/models/{version}/activate`
        """
        return cast(
            "types.ActivatedModel",
            self._send(
                "POST", f"/v1/admin/models/{segment(version)}/activate", repeatable=True, timeout=timeout
            ),
        )

    def find_audience(self, body: types.AudienceRequest, *, timeout: float | None = None) -> types.JobReply:
        """Find who most wants some items.

        `POST /v1/admin/audiences`
        """
        return cast(
            "types.JobReply",
            self._send("POST", "/v1/admin/audiences", body=body, repeatable=False, timeout=timeout),
        )

    def read_audience(
        self, id: str, *, n: int | None = None, offset: int | None = None, timeout: float | None = None
    ) -> types.AudiencePage:
        """Read an audience.

        `GET /v1/admin/audiences/{id}`
        """
        return cast(
            "types.AudiencePage",
            self._send(
                "GET",
                f"/v1/admin/audiences/{segment(id)}",
                query={"n": n, "offset": offset},
                repeatable=True,
                timeout=timeout,
            ),
        )

    def read_audience_file(self, id: str, *, timeout: float | None = None) -> str:
        """Fetch an audience as CSV.

        `GET /v1/admin/audiences/{id}/file`
        """
        return cast(
            "str",
            self._send(
                "GET", f"/v1/admin/audiences/{segment(id)}/file", text=True, repeatable=True, timeout=timeout
            ),
        )

    def list_jobs(
        self,
        *,
        kind: Literal["retrain", "import", "feed", "audience"] | None = None,
        status: Literal["queued", "running", "succeeded", "failed", "cancelled"] | None = None,
        n: int | None = None,
        offset: int | None = None,
        timeout: float | None = None,
    ) -> types.JobPage:
        """List jobs.

        `GET /v1/admin/jobs`
        """
        return cast(
            "types.JobPage",
            self._send(
                "GET",
                "/v1/admin/jobs",
                query={"kind": kind, "status": status, "n": n, "offset": offset},
                repeatable=True,
                timeout=timeout,
            ),
        )

    def read_job(self, id: str, *, timeout: float | None = None) -> types.JobReply:
        """Follow a job.

        `GET /v1/admin/jobs/{id}`
        """
        return cast(
            "types.JobReply",
            self._send("GET", f"/v1/admin/jobs/{segment(id)}", repeatable=True, timeout=timeout),
        )

    def cancel_job(self, id: str, *, timeout: float | None = None) -> types.JobReply:
        """Cancel a job.

        `POST /v1/admin/jobs/{id}/cancel`
        """
        return cast(
            "types.JobReply",
            self._send("POST", f"/v1/admin/jobs/{segment(id)}/cancel", repeatable=False, timeout=timeout),
        )

    def read_overview(self, *, timeout: float | None = None) -> types.Overview:
        """See how things stand.

        `GET /v1/admin/overview`
        """
        return cast(
            "types.Overview", self._send("GET", "/v1/admin/overview", repeatable=True, timeout=timeout)
        )

    def read_onboarding_figures(
        self, *, days: int | None = None, timeout: float | None = None
    ) -> types.Onboarding:
        """See how questionnaires go.

        `GET /v1/admin/onboarding`
        """
        return cast(
            "types.Onboarding",
            self._send("GET", "/v1/admin/onboarding", query={"days": days}, repeatable=True, timeout=timeout),
        )

    def count_events_by_day(
        self, *, days: int | None = None, until: str | None = None, timeout: float | None = None
    ) -> types.EventDays:
        """Count events by day and type.

        `GET /v1/admin/event-days`
        """
        return cast(
            "types.EventDays",
            self._send(
                "GET",
                "/v1/admin/event-days",
                query={"days": days, "until": until},
                repeatable=True,
                timeout=timeout,
            ),
        )

    def read_schedule(self, *, timeout: float | None = None) -> types.ScheduleReply:
        """Read the retraining schedule.

        `GET /v1/admin/schedule`
        """
        return cast(
            "types.ScheduleReply", self._send("GET", "/v1/admin/schedule", repeatable=True, timeout=timeout)
        )

    def pause_schedule(self, *, timeout: float | None = None) -> types.ScheduleReply:
        """Pause the schedule.

        `POST /v1/admin/schedule/pause`
        """
        return cast(
            "types.ScheduleReply",
            self._send("POST", "/v1/admin/schedule/pause", repeatable=True, timeout=timeout),
        )

    def resume_schedule(self, *, timeout: float | None = None) -> types.ScheduleReply:
        """Resume the schedule.

        `POST /v1/admin/schedule/resume`
        """
        return cast(
            "types.ScheduleReply",
            self._send("POST", "/v1/admin/schedule/resume", repeatable=True, timeout=timeout),
        )

    def list_checks(self, *, timeout: float | None = None) -> types.Checks:
        """Find what is wrong.

        `GET /v1/admin/checks`
        """
        return cast("types.Checks", self._send("GET", "/v1/admin/checks", repeatable=True, timeout=timeout))

    def read_key_holder(self, *, timeout: float | None = None) -> types.KeyHolder:
        """See whose key this is.

        `GET /v1/admin/me`
        """
        return cast("types.KeyHolder", self._send("GET", "/v1/admin/me", repeatable=True, timeout=timeout))

    def list_keys(self, *, timeout: float | None = None) -> types.Keys:
        """List the keys.

        `GET /v1/admin/keys`
        """
        return cast("types.Keys", self._send("GET", "/v1/admin/keys", repeatable=True, timeout=timeout))

    def add_key(self, body: types.KeyRequest, *, timeout: float | None = None) -> types.NewKey:
        """Make a key.

        `POST /v1/admin/keys`
        """
        return cast(
            "types.NewKey", self._send("POST", "/v1/admin/keys", body=body, repeatable=False, timeout=timeout)
        )

    def remove_key(self, id: str, *, timeout: float | None = None) -> None:
        """Remove a key.

        `DELETE /v1/admin/keys/{id}`
        """
        self._send("DELETE", f"/v1/admin/keys/{segment(id)}", repeatable=True, timeout=timeout)

    def list_changes(
        self,
        *,
        subject: Literal["placement", "synonyms", "event_type", "scale", "feed", "key", "version", "schedule"]
        | None = None,
        name: str | None = None,
        n: int | None = None,
        offset: int | None = None,
        timeout: float | None = None,
    ) -> types.ChangePage:
        """See who changed what.

        `GET /v1/admin/changes`
        """
        return cast(
            "types.ChangePage",
            self._send(
                "GET",
                "/v1/admin/changes",
                query={"subject": subject, "name": name, "n": n, "offset": offset},
                repeatable=True,
                timeout=timeout,
            ),
        )

    def revert_change(
        self, id: int, body: types.Reversal | None = None, *, timeout: float | None = None
    ) -> types.PlacementOutput:
        """Put a placement back.

        `POST /v1/admin/changes/{id}/revert`
        """
        return cast(
            "types.PlacementOutput",
            self._send(
                "POST",
                f"/v1/admin/changes/{segment(id)}/revert",
                body=body,
                repeatable=False,
                timeout=timeout,
            ),
        )

    def health(self, *, timeout: float | None = None) -> types.Health:
        """Is the process alive?.

        `GET /healthz`
        """
        return cast("types.Health", self._send("GET", "/healthz", repeatable=True, timeout=timeout))

    def readiness(self, *, timeout: float | None = None) -> types.Readiness:
        """Has the process loaded what the database holds?.

        `GET /readyz`
        """
        return cast("types.Readiness", self._send("GET", "/readyz", repeatable=True, timeout=timeout))

    def read_metrics(self, *, timeout: float | None = None) -> str:
        """Read the metrics.

        `GET /metrics`
        """
        return cast("str", self._send("GET", "/metrics", text=True, repeatable=True, timeout=timeout))
