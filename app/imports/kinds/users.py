"""Users' traits, whose columns are read as items' attributes are. A chunk has a line for each user."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice
from operator import itemgetter

import sqlalchemy as sa

from app.core.database import Database
from app.imports.cells import check_ids
from app.imports.formats import BadFile
from app.imports.kinds.attributes import Attributes
from app.imports.kinds.chunks import Checked, ChunkWriter, LineChunk
from app.imports.reading import SHOWN, Table
from app.traits.schemas import LIMITS, within_limits
from app.traits.service import write_traits

_EXAMPLE = re.compile(r"(, as |, so |\. ).*", re.DOTALL)
_PER_CHUNK, _CHUNK_BYTES = 2_000, 500_000


def prepare(database: Database, table: Table) -> Checked:
    """Of a user's several rows, the last to fill a cell counts. All are checked before any is staged."""
    table.run(
        """CREATE TABLE parsed AS SELECT line AS position, coalesce("user", '') AS user_id FROM cells"""
    )
    check_ids(table, "user", "user_id")
    noted = len(table.assumptions)
    reader, path = Attributes(table, {}), table.folder / "users"
    sample, count = list[dict[str, str]](), 0
    query = 'FROM cells ANTI JOIN rejects USING (line) ORDER BY min(line) OVER (PARTITION BY "user"), line'
    with path.open("w", encoding="utf-8", newline="") as file:
        for user, group in groupby(table.named_rows(query), itemgetter("user")):
            own, traits = list(group), dict[str, object]()
            for found, _ in (reader.of_item([row]) for row in own):
                traits = found | traits | {name: value for name, value in found.items() if value is not None}
            if len(within_limits(traits)) < len(traits):
                table.run(
                    "INSERT INTO rejects SELECT unnest(?), ?, NULL", [row["line"] for row in own], LIMITS
                )
                continue
            file.write(f"{user}\t{json.dumps(traits)}\n")
            if (count := count + 1) <= SHOWN:
                shown = {name: value for name, value in traits.items() if value is not None}
                sample.append({"user": user, "traits": json.dumps(shown, ensure_ascii=False)[:200]})
    summary = table.summarize(table.one("SELECT count(*) FROM cells ANTI JOIN rejects USING (line)")[0])
    if not count:
        raise BadFile("The file has no rows.")
    # An example is somebody's, and could not be found when they are erased. So the notes lose theirs too.
    summary.attributes = [each.model_copy(update={"example": ""}) for each in reader.finish()]
    table.assumptions[noted:] = [_EXAMPLE.sub(".", each) for each in table.assumptions[noted:]]
    summary.users, summary.sample = count, sample
    summary.columns = {"user": summary.columns["user"], "traits": "the other columns"}

    def chunks() -> Iterator[tuple[int, bytes]]:
        with path.open("rb") as file:
            while lines := file.readlines(_CHUNK_BYTES):
                waiting = iter(lines)
                while some := list(islice(waiting, _PER_CHUNK)):
                    yield len(some), b"".join(some)

    return Checked(summary, chunks(), count)


class UserWriter(ChunkWriter):
    def decode(self, data: bytes) -> LineChunk:
        return LineChunk(data)

    def write(self, connection: sa.Connection, chunk: LineChunk) -> Counter[str]:
        changes = dict(zip(chunk.users, map(json.loads, chunk.cells[1::2]), strict=True))
        return write_traits(connection, changes, "patch", dry_run=self.import_id is None)
