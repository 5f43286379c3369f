"""The index of the items' attributes, which turns a condition into a mask."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import get_args

import numpy as np

from app.serving.column import Column, Entries
from app.serving.keys import Kind, keys_of
from app.serving.records import Change
from app.serving.where import All, Condition, Not, Within, tests_in
from models.compute.arrays import Ints, Mask

_KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class AttributeIndex:
    """A column for each attribute and kind. It is sparse, so memory does not grow with items × names."""

    columns: Mapping[tuple[str, Kind], Column] = field(default_factory=dict)

    def updated(self, changes: Iterable[Change]) -> "AttributeIndex":
        cleared, rows, keys = (
            defaultdict[tuple[str, Kind], "array[int]"](lambda: array("q")) for _ in range(3)
        )
        removed: Counter[tuple[str, Kind]] = Counter()
        for row, before, after in changes:
            if before and (before.attributes, before.categories) == (after.attributes, after.categories):
                continue
            old, new = before.values() if before else {}, after.values()
            for name in old.keys() | new.keys():
                had, has = keys_of(old.get(name)), keys_of(new.get(name))
                if had != has:
                    for kind, _ in had:
                        cleared[name, kind].append(row)
                        removed[name, kind] += 1
                    for kind, key in has:
                        rows[name, kind].append(row)
                        keys[name, kind].append(key)
        if not (touched := cleared.keys() | rows.keys()):
            return self
        columns = dict(self.columns)
        for each in touched:
            entries = Entries(np.array(rows[each], np.int32), np.array(keys[each], np.int64))
            own = np.concatenate([np.array(cleared[each], np.int32), entries.rows])
            columns[each] = columns.get(each, Column()).with_rows(own, entries, removed[each])
            if not columns[each].size:
                del columns[each]
        return AttributeIndex(columns)

    def renumbered(self, new_rows: Ints) -> "AttributeIndex":
        return AttributeIndex({name: own.renumbered(new_rows) for name, own in self.columns.items()})

    def matching(self, condition: Condition, row_count: int) -> Mask:
        """The rows that meet the condition, as a mask that the caller may change."""
        if isinstance(condition, Not):
            return ~self.matching(condition.part, row_count)
        if isinstance(condition, Within):
            ends = condition.ends()
            masks = (each.within(*ends, row_count) for each in self._of(condition.name, condition.kind))
        else:
            masks = (self.matching(each, row_count) for each in condition.parts)
        is_all = isinstance(condition, All)
        if (mask := next(masks, None)) is None:
            return np.full(row_count, is_all)
        for other in masks:
            (np.logical_and if is_all else np.logical_or)(mask, other, out=mask)
        return mask

    def warnings(self, conditions: Iterable[Condition]) -> list[str]:
        """Warn of attributes that no item has, or none with the kind of value that is asked for."""
        found: dict[str, None] = {}
        for test in (test for each in conditions for test in tests_in(each)):
            if not any(self._of(test.name, None)):
                found[f"No item has the attribute {test.name!r}."] = None
            elif not any(self._of(test.name, test.kind)):
                found[f"No item's {test.name!r} is of the kind {test.kind}."] = None
        return list(found)

    def _of(self, name: str, kind: Kind | None) -> Iterator[Column]:
        return (
            self.columns[name, each] for each in ([kind] if kind else _KINDS) if (name, each) in self.columns
        )


def warm_up() -> None:
    Column().within(np.zeros(1, np.int64), np.zeros(1, np.int64), 1)
