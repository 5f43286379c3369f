"""What a list says of each entry: a code for the main reason, and the person's items that speak for it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.compute.arrays import Ints, Mask
from models.compute.cohort import next_stage
from models.data.profile import Events
from models.data.scale import Scale
from models.ranking.onboarding.respondent import Respondent
from models.ranking.order import Ranked
from models.ranking.pipeline import Outcome, Scoring
from models.ranking.products import source_ids, sources_at
from models.ranking.ranker import ALTERNATIVES, CARTS, COMPLEMENTS, RESPONSES
from models.ranking.reasons import reasons, shortlisted
from models.ranking.rules import NO_RULES, Rules
from models.scorers.baskets.habits import HabitScorer
from models.scorers.baskets.together import BasketScorer
from models.version.pages import Page, PersonalOrder
from models.version.replies import Ranking, Recommendations, Why

_CLEAR_LIFT = 1.5  # of `with_cart`. Chance gives unrelated items a little.
_OF_RELATIONS: dict[str | None, tuple[int, Why]] = {
    "similar": (CARTS, "similar"),
    "complements": (COMPLEMENTS, "complement"),
    "alternatives": (ALTERNATIVES, "alternative"),
}


@dataclass
class Explainer:
    """For a page of a personal list."""

    personal: PersonalOrder
    rows: Ints
    found: Ranking  # the same entries, by id
    ratings: Sequence[float | None]
    scale: Scale | None
    ids: Sequence[str]  # of the version's items
    is_popular: Mask  # of those

    def explained(self, page: Page, habits: HabitScorer) -> Recommendations:
        query, series, found = self.personal.scoring.query, self.personal.series, self.found
        why, because, interests = self._reasons(page, habits)
        is_personal = query.summary.is_personal or any(
            len(query.catalog.rows_in([own])) for own in query.interests
        )
        return Recommendations(
            found.items,
            found.scores,
            why,
            ratings=self.ratings,
            because=because,
            interests=interests,
            is_personal=is_personal or bool(series and series.after),
        )

    def _reasons(self, page: Page, habits: HabitScorer) -> tuple[list[Why], list[list[str]], list[list[str]]]:
        """The codes, the items that may be named, and the interests. Without `may_name`, only the last."""
        if (may_name := page.may_name) is None:
            return [], [[] for _ in self.found.items], self._interests()
        next_stage()
        query, because = self.personal.scoring.query, self._because()
        next_stage()
        interests, sources = self._interests(), sources_at(query.catalog, self.rows).tolist()
        why: list[Why] = ["similar"] * len(because)
        has_repeats, count = query.bought is not None, query.item_count
        for place, own in enumerate(because):
            if own:
                has_repeats = has_repeats or own[0] == self.found.items[place]
            elif interests[place]:
                why[place] = "interest"
            elif sources[place] >= count:  # before the first version, the list goes by counts
                why[place] = "new" if count else "popular"
            elif not self._is_lifted(sources[place]):
                why[place] = "popular"
        if has_repeats:
            why = list(map(self._repeats(habits).get, sources, why))
        if progress := self.personal.series:
            for place, volume in enumerate(progress.series.volumes[self.rows].tolist()):
                if volume in progress.after:
                    # The code would give away a volume that may not be named.
                    because[place] = [last := progress.after[volume]]
                    why[place] = "next_in_series" if may_name(last) else "similar"
        if may_name is not bool:
            because = [list(filter(may_name, own)) for own in because]
        return with_pins(why, self.rows, page.rules), because, interests

    def _is_lifted(self, source: int) -> bool:
        """Whether a little-known item is there by the history, though no item of that can be named."""
        scoring, outcome = self.personal.scoring, self.personal.outcome
        if not len(scoring.query.summary.items) or self.is_popular[source]:
            return False
        weights = np.dot(scoring.mix, scoring.ranker.beyond_popularity)
        return bool(weights.dot(outcome.features[:, outcome.items == source]).sum() > 0)

    def _low(self) -> list[int]:
        """The places of the items that are predicted below the middle of the scale."""
        if self.scale is None:
            return []
        middle = (self.scale.min + self.scale.max) / 2
        return [place for place, each in enumerate(self.ratings) if each is not None and each < middle]

    def _because(self) -> list[list[str]]:
        profile, _, scoring, outcome, *_ = self.personal
        catalog = scoring.query.catalog
        if catalog.products is None:
            rows, own_ids = reasons(scoring, outcome, self.rows), {}
        else:
            sources, inverse = np.unique(catalog.products.sources[self.rows], return_inverse=True)
            rows = list(map(reasons(scoring, outcome, sources).__getitem__, inverse.tolist()))
            names = source_ids(catalog, items := profile.items)
            own_ids = {names.get(item, item): item for item in items}
        id_at = self.ids.__getitem__
        found = [list(map(id_at, own)) for own in rows]
        if own_ids:
            found = [[own_ids.get(item, item) for item in own] for own in found]
        if low := self._low():  # for those, only what was visited is a reason
            visited = set(Events.of(profile.events).items)
            for place in low:
                found[place] = [each for each in found[place] if each in visited]
        return found

    def _interests(self) -> list[list[str]]:
        scoring, profile = self.personal.scoring, self.personal.profile
        catalog = scoring.query.catalog
        wanted = {*profile.interests, *(Respondent(scoring).loved() if scoring.mix[RESPONSES] else ())}
        if not wanted:
            return [[] for _ in self.found.items]
        found = [sorted(wanted.intersection(catalog.categories_of(item))) for item in self.found.items]
        for place in self._low():
            found[place] = []
        return found

    def _repeats(self, scorer: HabitScorer) -> dict[int, Why]:
        """By source, for the items of the person's events."""
        query = self.personal.scoring.query
        own = query.summary
        found: dict[int, Why] = dict.fromkeys(own.items[own.is_timed].tolist(), "seen_before")
        if query.bought is not None:
            habits = scorer.habits(query)
            pairs = zip(habits.items.tolist(), scorer.is_due(habits, scorer.table).tolist(), strict=True)
            found.update({item: "due_again" if is_due else "bought_before" for item, is_due in pairs})
        return found


def why_similar(scoring: Scoring, outcome: Outcome, entries: Ranked, rules: Rules) -> list[Why]:
    """The codes of a cart's list. Once the related items run out, it goes on with popular ones."""
    query, rows = scoring.query, entries.items
    if query.relation == "similar" and rules is NO_RULES:  # popularity alone leaves a log score below 0
        return ["similar" if score > 0 else "popular" for score in entries.scores.tolist()]
    sources = sources_at(query.catalog, rows)
    source, own = _OF_RELATIONS[query.relation]
    listed, places, _ = shortlisted(sources, outcome.items)
    sums = scoring.ranker.beyond_popularity.dot(outcome.features.take(places, axis=1)).tolist()
    found: list[Why] = ["popular" if each < query.item_count else "new" for each in sources.tolist()]
    by_baskets = source == COMPLEMENTS and BasketScorer.name in scoring.ranker.scorers
    for entry, related, similar in zip(listed.tolist(), sums[source], sums[CARTS], strict=True):
        if by_baskets:
            found[entry] = own if related > _CLEAR_LIFT else "popular"
        else:
            found[entry] = own if related > 0 else "similar" if similar > 0 else "popular"
    return with_pins(found, rows, rules)


def with_pins(why: list[Why], rows: Ints, rules: Rules) -> list[Why]:
    if not rules.pins:
        return why
    pinned = set(rules.pins.values())
    return ["pinned" if row in pinned else own for row, own in zip(rows.tolist(), why, strict=True)]
