"""The words of the whole catalogue, as a few segments. A change adds a small one, and copies no large one."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints
from models.data.options import Language
from models.scorers.text.documents import FIRST_ATTRIBUTE, MOST_FIELDS, Document, parse
from models.scorers.text.segment import Segment

WEIGHTS = {"title": 1.0, "subtitle": 0.8, "categories": 0.7, "description": 0.5}  # as they are numbered
ATTRIBUTE_WEIGHT = 0.7

_PARSED_AT_ONCE = 250_000
_RATIO = 4  # each segment is more than so many times as large as the next


@dataclass(frozen=True, eq=False)
class WordIndex:
    """The attributes' numbers are shared with the indexes made from this one, and only ever grow."""

    language: Language = "english"
    segments: tuple[Segment, ...] = ()
    _attributes: dict[str, int] = field(default_factory=dict)

    def field_of(self, attribute: str) -> int:
        """An attribute's number. Once numbers run out, new ones share the last, which no query reads."""
        if attribute not in self._attributes and FIRST_ATTRIBUTE + len(self._attributes) < MOST_FIELDS - 1:
            self._attributes[attribute] = FIRST_ATTRIBUTE + len(self._attributes)
        return self._attributes.get(attribute, MOST_FIELDS - 1)

    def weights(self, chosen: Mapping[str, float], offered: Collection[str] | None) -> Floats:
        """For each field. With `offered`, descriptions and other attributes count only if `chosen`."""
        found = np.zeros(FIRST_ATTRIBUTE + len(self._attributes), np.float32)
        found[FIRST_ATTRIBUTE:] = ATTRIBUTE_WEIGHT * (offered is None)
        for name, weight in (dict.fromkeys(offered or (), ATTRIBUTE_WEIGHT) | dict(chosen)).items():
            if self._attributes.get(name, len(found)) < len(found):
                found[self._attributes[name]] = weight
        usual = WEIGHTS if offered is None else WEIGHTS | {"description": 0.0}
        found[:FIRST_ATTRIBUTE] = [chosen.get(name, weight) for name, weight in usual.items()]
        return found

    def updated(self, changed: Iterable[Document], row_count: int) -> Self:
        """Each document replaces the earlier one of its row."""
        remaining, parts = iter(changed), []
        while len((part := parse(islice(remaining, _PARSED_AT_ONCE), self.language)).rows):
            parts.append(part)
        if not parts:
            return self
        is_gone = np.zeros(row_count + 1, np.bool_)
        is_gone[np.concatenate([each.rows for each in parts])] = True
        segments = [each.without(is_gone) for each in self.segments]
        while segments and len(segments[-1].rows) <= _RATIO * sum(len(each.rows) for each in parts):
            parts.insert(0, segments.pop().parsed())
        return replace(self, segments=(*segments, Segment.of(parts, self.language)))

    def renumbered(self, new_rows: Ints) -> Self:
        return replace(self, segments=tuple(each.renumbered(new_rows) for each in self.segments))
