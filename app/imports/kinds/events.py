"""Events: their check, their form while they wait, and their way into the log.

A chunk is lines of the columns in `COLUMNS`. The log is indexed by time and by user, so a large file is cut
into periods and each period is sorted by user: a chunk then touches one stretch of each index. A user's rows
keep the file's order where times tie.
"""

import json
import re
import reprlib
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import compress, islice
from math import isqrt
from typing import Any, get_args
from unicodedata import normalize

import sqlalchemy as sa

from app.core.database import Database
from app.core.values import batches, now
from app.events.appending import Row
from app.events.bulk import COLUMNS, copy_lines, large_cache
from app.events.by_user import active_between
from app.events.lists import ask_each
from app.events.locks import begin_appending
from app.events.merges import merged_among
from app.events.repeats import ids_in_use
from app.events.returns import bought_in
from app.events.senses import read_senses
from app.events.service import preview_events, write_events
from app.events.tables import MAX_TYPES, VIEW, Meaning, Role
from app.events.totals import note_added
from app.events.types import TooManyTypes, add_types, check_room, room_beside, type_problem
from app.imports import values
from app.imports.formats import BadFile
from app.imports.kinds import EVENTS, Checked, LineChunk, Writer, is_export, split_lines
from app.imports.reading import SHOWN, Table
from app.imports.summary import Summary, TypeCount

PER_CHUNK = 40_000
_USUAL_CHUNK_BYTES = 1_500_000  # below the limit, as a cut by bytes falls within a user
_ROWS_PER_INSERT = 500
_MOST_TYPES = 10 * MAX_TYPES  # the limit does not count those that are stored as ignored
_NO_USER, _CANCELLED = "for having no user", "as their order was cancelled or refunded"
_BOUGHT = dict.fromkeys(("user_id", "order_id", "item_id"), "VARCHAR") | {"value": "DOUBLE", "time": "BIGINT"}
_IS_DESCRIBED = (
    'SELECT 1 FROM items WHERE id = member.value AND coalesce(title, description, "group") IS NOT NULL'
)
_EXPORTED_TIME = r"""regexp_matches(coalesce("timestamp", ''), '\.\d{6}Z$')"""
_PARSE = """
    CREATE TABLE parsed AS SELECT line AS position, {user} AS user_id, {item} AS item_id,
        coalesce({type}, $type) AS type, {type} IS NOT NULL AS has_type, {time} AS time, {has_time} AS has_time,
        {number} AS value, {value} IS NOT NULL AS has_value, {id} AS id_id, {recommendation} AS recommendation_id,
        {order} AS order_id, {meaning} AS meaning, {role} AS role FROM cells
"""
# An order may have one item twice, as in two colours. Further down, it is the order again, as in joined exports.
_ADD_UP_LINES = """
    UPDATE parsed SET value = total FROM (
        SELECT min(position) AS first, sum(value) AS total FROM (
            SELECT *, if($stride > 1 OR id_id IS NOT NULL, position // $stride,
                row_number() OVER (ORDER BY position) - row_number() OVER (PARTITION BY order_id ORDER BY position)
            ) AS run FROM parsed
        ) WHERE order_id IS NOT NULL GROUP BY user_id, item_id, type, time, order_id, run HAVING count(*) > 1
    ) WHERE position = first
"""
# A refund is the buyer's, who may have had another id then.
_RETURN_PURCHASES = """
    INSERT INTO parsed BY NAME SELECT DISTINCT ON (order_id, bought.user_id, bought.item_id) undoing.* REPLACE (
        bought.user_id AS user_id, bought.item_id AS item_id, bought.value AS value,
        greatest(undoing.time, bought.time + 1) AS time, order_id AS id_id
    ) FROM undoing JOIN (
        SELECT user_id, order_id, item_id, value, time FROM parsed WHERE type IN ('purchase', 'transaction')
        UNION ALL SELECT unnest(from_json($stored, $form), recursive := true)
    ) AS bought USING (order_id)
    WHERE coalesce(undoing.item_id, bought.item_id) = bought.item_id AND NOT EXISTS (
        FROM parsed AS own WHERE own.type = 'refund' AND own.order_id = bought.order_id AND own.item_id = bought.item_id
    ) ORDER BY position
"""
_REPEATS = """
    CREATE TABLE repeats AS
    SELECT position FROM parsed WHERE id_id IS NOT NULL
    QUALIFY row_number() OVER (PARTITION BY id_id, user_id, item_id, type ORDER BY position) > 1
    UNION
    SELECT position FROM parsed WHERE time IS NOT NULL AND hash(user_id, item_id, type, time) IN (
        SELECT hash(user_id, item_id, type, time) FROM parsed WHERE time IS NOT NULL
        GROUP BY ALL HAVING count(*) > 1
    )
    QUALIFY row_number() OVER (PARTITION BY user_id, item_id, type, time ORDER BY position) > 1
        AND id_id IS NULL
"""
# A store can hold an event with an id and then an equal one without, which in that order would pass for a
# repeat. So in an export the two change places.
_TWINS_WITHOUT_ID_FIRST = """
    UPDATE parsed SET position = if(position = twins.first, twins.bare, twins.first) FROM (
        SELECT min(position) AS first, min(position) FILTER (id_id IS NULL) AS bare FROM parsed
        GROUP BY user_id, item_id, type, time HAVING bare > first
    ) AS twins, unnest([twins.first, twins.bare]) AS moved (line) WHERE position = moved.line
"""
# A row with neither id nor time gets an id from its content and from how many like it came before, so that
# a second import knows it. The user's start keeps one user's ids together in their index.
_WRITE_LINES = r"""
    COPY (
        SELECT user_id, item_id, type, time, value, id, recommendation_id, if(id IS NULL, 1, NULL){more}
        FROM (
            SELECT * REPLACE (coalesce(time, $now) AS time), id_id AS id
            FROM parsed WHERE time IS NOT NULL OR id_id IS NOT NULL
            UNION ALL
            SELECT * REPLACE ($now AS time), left(user_id, 16) || '~' || left(md5(concat_ws(
                chr(9), user_id, item_id, type,
                row_number() OVER (PARTITION BY user_id, item_id, type ORDER BY position)
            )), 24)
            FROM parsed WHERE time IS NULL AND id_id IS NULL
        ) ORDER BY {order}
    ) TO $path (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '')
"""
_PERIODS = "SELECT quantile_disc(time, ?::DOUBLE[]) FROM parsed USING SAMPLE reservoir(10000) REPEATABLE (0)"
_PERIOD_SIZES = """
    SELECT count(*) FROM (SELECT {} AS period FROM (SELECT coalesce(time, ?) AS time FROM parsed))
    GROUP BY period ORDER BY period
"""


def check_events(table: Table, database: Database | None = None) -> tuple[Summary, int]:
    """Make the table `parsed`. Gives the number of good rows that repeat an earlier one, which it lacks."""
    columns = table.layout.columns
    _parse(table)
    table.leave_out(_NO_USER, "user_id IS NULL", rows="parsed")
    if "order" in columns and not table.is_export:
        _check_orders(table, database)
    table.leave_out("for naming no item", "item_id IS NULL", rows="parsed")
    for name in ("user", "item", "id", "recommendation"):
        if name in columns:
            values.check_ids(table, name, f"{name}_id")
    _check_types(table)
    values.check_times(table)
    advice = "is not a number; to leave the column out, give --columns value=-"
    table.reject("value", "has_value AND (value IS NULL OR NOT isfinite(value))", advice, "columns")
    summary = table.settle(table.one("SELECT count(*) FROM parsed")[0])
    summary.no_user = table.left_out[_NO_USER]
    others = [at for at, name in enumerate(table.layout.headings) if EVENTS.fields_of([name]) == ["user"]]
    session = next(
        (table.layout.headings[at] for at in others if at not in table.layout.found.get("user", ())), "NAME"
    )
    advice = f"To keep them, take every row's user from a column of sessions: --columns user={session[:40]}."
    if not summary.rows and not table.left_out[_CANCELLED]:
        why = "No row has a user." if summary.no_user == table.read else "No row is an event of an item."
        counts = "".join(f" Left out {reason}: {count:,}." for reason, count in table.left_out.items())
        raise table.with_headings(
            BadFile(f"{why}{counts} {advice * bool(summary.no_user)}".strip(), "columns")
        )
    if summary.no_user and not table.layout.recipe:
        table.note(f"Rows whose user is empty, or a word such as NA or NULL, were left out. {advice}")
    repeats = _drop_repeats(table)
    types = table.rows("SELECT type, count(*) AS n FROM parsed GROUP BY type ORDER BY n DESC, type")
    summary.types = [TypeCount(type=name, count=count) for name, count in types]
    _note_defaults(table)
    _note_similar_types(table, [each.type for each in summary.types], [])
    return summary, repeats


def _parse(table: Table) -> None:
    """An export means what it says, even a user NA. Foretaste knows its own by the columns and the times."""
    if is_export(EVENTS, table.layout.headings) and "timestamp" in table.layout.columns:
        table.is_export = (
            table.format == "Parquet" or table.one(f"SELECT bool_and({_EXPORTED_TIME}) FROM cells")[0]
        )
    given = {name for (name, *_) in table.rows("DESCRIBE cells")}
    cells = {
        name: f"""if({"false" if table.is_export else f'cells."{name}" {values.IS_MISSING}'}, NULL, nullif(cells."{name}", ''))"""
        if name in given
        else "NULL::VARCHAR"
        for name in (*EVENTS.tiers, "quantity")
    }
    number = values.number_sql(table, "value") if "value" in given else "NULL::DOUBLE"
    if "quantity" in given and "value" in given:
        number = (
            f"round({number} * if({cells['quantity']} IS NULL, 1, {values.number_sql(table, 'quantity')}), 9)"
        )
    time, has_time = values.time_sql(table)
    query = _PARSE.format(time=time, has_time=has_time, number=number, **cells)
    table.scratch.execute(query, {"type": table.options.type or VIEW})


def _check_orders(table: Table, database: Database | None) -> None:
    rules = " OR ".join([*values.id_rules(table), f"id {values.IS_NONE_AT_ALL}"])
    is_bad = f"order_id IN (FROM (SELECT DISTINCT order_id AS id FROM parsed) WHERE {rules})"
    if (bad := table.count(is_bad))[0]:  # the events are good without them
        (example,) = table.one(f"SELECT arg_min(order_id, position) FROM parsed WHERE {is_bad}")
        table.scratch.execute(f"UPDATE parsed SET order_id = NULL WHERE {is_bad}")
        then = "so its events are a basket only if they have one time"
        table.note(f"An order such as {example[:40]!r} was taken for none, {then}. {bad[1]}")
    if (mapper := table.layout.mapper) is None or not table.layout.recipe:
        return
    table.scratch.execute(_ADD_UP_LINES, {"stride": table.stride})
    # A cancelled line, and a refund that names only its order, take back what was bought in it, if that is known.
    is_undoing = "(type = 'refund' AND item_id IS NULL AND order_id IS NOT NULL)"
    if "cancelled" in mapper.outputs:
        is_undoing += " OR position IN (SELECT line FROM cells WHERE cancelled = 'true')"
    table.scratch.execute(
        f"CREATE TABLE undoing AS SELECT * REPLACE ('refund' AS type) FROM parsed WHERE {is_undoing}"
    )
    table.leave_out(_CANCELLED, "position IN (SELECT position FROM undoing)", rows="parsed")
    stored: list[dict[str, Any]] = []
    with database.read() if database else nullcontext() as connection:
        for order in table.rows("SELECT DISTINCT user_id, order_id FROM undoing WHERE order_id IS NOT NULL"):
            found = bought_in(connection, *order) if connection else []
            stored += [dict(zip(_BOUGHT, (*order, *each), strict=True)) for each in found]
    given = {"stored": json.dumps(stored), "form": json.dumps([_BOUGHT])}
    [(added,)] = table.scratch.execute(_RETURN_PURCHASES, given).fetchall()
    (used,) = table.one("SELECT count(*) FROM undoing SEMI JOIN parsed USING (position)")
    table.left_out -= Counter({_CANCELLED: used})
    table.read += added - used


def _check_types(table: Table) -> None:
    limit = "" if table.is_export else f"LIMIT {_MOST_TYPES + 1}"
    names = [name for (name,) in table.rows(f"SELECT DISTINCT type FROM parsed {limit}")]
    if len(names) > _MOST_TYPES and not table.is_export:
        raise _too_many_types(table, "the file has far")
    for name, known in (("meaning", get_args(Meaning)), ("role", get_args(Role))):
        if name in table.layout.columns:
            table.reject(name, f"{name} NOT IN {known}", f"is none of {', '.join(known)}")
    for problem in set(filter(None, map(type_problem, names))):
        bad = [name for name in names if type_problem(name) == problem]
        table.scratch.execute("CREATE OR REPLACE TABLE bad_types AS SELECT unnest(?::VARCHAR[])", [bad])
        table.reject("type", "type IN (FROM bad_types)", f"is refused, as {problem}")


def _too_many_types(table: Table, what: str) -> BadFile:
    detail = (
        f"There can be at most {MAX_TYPES} types of event, and {what} more. Nothing was stored. "
        "If the types come from the wrong column, give --columns type=NAME, or --columns type=- and --type. "
        "To make room, give a stored type the meaning `ignored`."
    )
    return table.with_headings(BadFile(detail, "columns", "type"))


def _drop_repeats(table: Table) -> int:
    if table.is_export:
        table.scratch.execute(_TWINS_WITHOUT_ID_FIRST)
    # A tracker sends a purchase again when its page is loaded again.
    again = """
        UNION SELECT position FROM parsed WHERE order_id IS NOT NULL AND type <> 'refund'
        QUALIFY row_number() OVER (PARTITION BY user_id, item_id, type, order_id ORDER BY position) > 1
    """
    table.scratch.execute(_REPEATS + again * bool(table.layout.recipe))
    count, such = table.count("position IN (FROM repeats)")
    if count:
        table.scratch.execute("DELETE FROM parsed WHERE position IN (FROM repeats)")
        has_ids = "id" in table.layout.columns
        same = "order, id or " if table.layout.recipe else "id, or without an id its " * has_ids
        advice = " If the column of ids means something else, give --columns id=-." * has_ids
        table.note(
            f"A row with an earlier row's user, item, type and {same}time is the same event, and counts as "
            f"unchanged. {such}{advice * (not table.layout.recipe)}"
        )
    return count


def _note_defaults(table: Table) -> None:
    columns, given = table.layout.columns, table.options.type
    untyped, untimed, negative = map(table.count, ("NOT has_type", "time IS NULL", "value < 0"))
    if "type" not in columns and not given:
        table.note(f"No column is known to hold the type, so it is {VIEW}; --type changes that.")
    elif "type" in columns and given and not table.layout.recipe:
        table.note(
            f"The types are from the column {reprlib.repr(columns['type'])}, and --type is only for rows with "
            f"none. Such rows: {untyped[0]:,}. To give it to all, add --columns type=-."
        )
    elif untyped[0] and not given:
        table.note(f"A row with no type is a {VIEW}; --type changes that. {untyped[1]}")
    if "timestamp" not in columns:
        table.note("No column is known to hold the time, so the events happen now, in the file's order.")
    elif untimed[0]:
        table.note(f"Rows with no time happen now, so after the others. {untimed[1]}")
    if negative[0]:
        table.note(
            f"A purchase with a negative value is a return: it cancels the user's last one of that item. {negative[1]}"
        )


def _note_similar_types(table: Table, types: list[str], stored: list[str]) -> None:
    """They stay apart, as they do in the API. With `stored`, only those like a stored one are noted."""
    spellings: dict[str, list[str]] = {}
    for name in dict.fromkeys([*stored, *types]):
        plain = re.sub(r"[\W_]", "", normalize("NFKC", name).casefold())
        spellings.setdefault(plain or name, []).append(name)
    for names in spellings.values():
        if len(names) > 1 and (not stored or (names[0] in stored and names[-1] not in stored)):
            shown = " and ".join(f"{name!r}{' (stored)' * (name in stored)}" for name in names)
            table.note(
                f"The types {shown} differ only in letter case, spaces or punctuation, but stay separate. "
                "If they are one, spell it one way."
            )


def prepare(database: Database, table: Table) -> Checked:
    summary, repeats = check_events(table, database)
    types, mapper = [each.type for each in summary.types], table.layout.mapper
    meanings, roles = (
        dict(table.rows(f"SELECT type, arg_max({name}, position) FROM parsed GROUP BY type"))
        if name in summary.columns
        else {}
        for name in ("meaning", "role")
    )
    meanings = {
        name: own
        for name in types
        if (own := meanings.get(name) or (mapper and mapper.section.meaning_of(name)))
    }
    summary.users, summary.items = table.one(
        "SELECT count(DISTINCT user_id), count(DISTINCT item_id) FROM parsed"
    )
    fields = 'user_id AS user, item_id AS item, id_id AS id, recommendation_id AS recommendation, order_id AS "order"'
    summary.sample = table.sample(
        f"SELECT {fields}, type, time, value, meaning, role FROM parsed ORDER BY position LIMIT {SHOWN}"
    )
    with database.read() as connection:
        senses, summary.in_catalog = read_senses(connection), 0
        has_items = connection.scalar(sa.text("SELECT 1 FROM items LIMIT 1"))
        for page in (
            table.batches("SELECT item_id, count(*) FROM parsed GROUP BY 1", 20_000) if has_items else ()
        ):
            summary.in_catalog += sum(
                map(dict(page).__getitem__, ask_each(connection, dict(page), _IS_DESCRIBED))
            )
        if (
            table.is_export
            and not meanings
            and (
                rarest := [name for name in types if name not in senses.names][room_beside(senses.meanings) :]
            )
            and len(types) > MAX_TYPES
        ):
            meanings = dict.fromkeys(
                rarest, "ignored"
            )  # its store had ignored some, but the file does not say which
            table.note(
                f"Only {MAX_TYPES} types can count, so the {len(rarest):,} rarest are stored as `ignored`: "
                f"{reprlib.repr(rarest)}. Set their meanings before you train."
            )
        try:
            check_room(connection, types, meanings)
        except TooManyTypes as error:
            raise _too_many_types(table, f"{error.name!r} would be one") from None
    for what, stated, at in (("meaning", meanings, 1), ("role", roles, 2)):
        if differing := [each[0] for each in senses.types if stated.get(each[0], each[at]) != each[at]]:
            table.note(f"These types keep their stored {what}, not the file's: {reprlib.repr(differing)}.")
    _note_similar_types(table, types, [*senses.meanings])
    entries = summary.rows - repeats
    # The types are added at the start, so that no chunk meets the limit.
    return Checked(
        summary,
        _chunks(table, entries),
        entries,
        lambda c: add_types(c, types, meanings, roles),
        Counter(unchanged=repeats),
    )


def _chunks(table: Table, rows: int) -> Iterator[tuple[int, bytes]]:
    periods, present = (
        max(1, isqrt(rows // PER_CHUNK)),
        now(),
    )  # with √chunks, both indexes' stretches are short
    (starts,) = table.one(_PERIODS, [at / periods for at in range(periods)])
    period = " + ".join(f"(time >= {start})::INTEGER" for start in (starts or [])[1:]) or "NULL::INTEGER"
    order = f"{period}, user_id, time, position" if rows > PER_CHUNK else "time, position"
    query = _WRITE_LINES.format(order=order, more=", order_id" * ("order" in table.layout.columns))
    table.scratch.execute(query, {"path": str(path := table.folder / "sorted.tsv"), "now": present})
    size = max(1, min(PER_CHUNK, _USUAL_CHUNK_BYTES * rows // max(1, path.stat().st_size)))
    with path.open("rb") as file:
        for (count,) in table.scratch.execute(_PERIOD_SIZES.format(period), [present]).fetchall():
            rest, lines = islice(file, count), list[bytes]()
            while lines := lines + list(islice(rest, size - len(lines))):
                # A chunk is stored fastest if no earlier one has its users, so it is cut between two.
                end, last = len(lines), lines[-1][: lines[-1].index(b"\t") + 1]
                if end == size:
                    end = next(
                        (at for at in range(end, end // 2, -1) if not lines[at - 1].startswith(last)), end
                    )
                yield from split_lines(b"".join(lines[:end]))
                lines = lines[end:]


class EventChunk(LineChunk):
    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.columns = {name: self.cells[at :: self.width] for at, name in enumerate(COLUMNS[: self.width])}
        self.columns["timestamp"] = list(map(int, self.columns["timestamp"]))

    def rows(self) -> list[Row]:
        columns = (self.columns.get(name) or [""] * len(self) for name in COLUMNS)
        return [
            (
                user,
                item,
                name,
                time,
                float(value) if value else None,
                own or None,
                shown or None,
                order or None,
            )
            for user, item, name, time, value, own, shown, _, order in zip(*columns, strict=True)
        ]


class EventWriter(Writer):
    def decode(self, data: bytes) -> EventChunk:
        return EventChunk(data)

    def write(self, connection: sa.Connection, chunk: EventChunk) -> Counter[str]:
        if self.import_id is None:  # checking has removed a file's repeats, so each chunk stands alone
            is_new = _is_all_new(connection, chunk)
            return (
                Counter(added=len(chunk))
                if is_new
                else Counter(vars(preview_events(connection, chunk.rows())))
            )
        begin_appending(connection)
        if not (_is_all_new(connection, chunk) and _insert(connection, chunk, self.import_id)):
            return Counter(vars(write_events(connection, chunk.rows(), self.import_id)))
        note_added(connection, Counter(chunk.columns["type"]))
        self.add_items(connection, chunk.items)
        return Counter(added=len(chunk))


def _is_all_new(connection: sa.Connection, chunk: EventChunk) -> bool:
    """Whether no user was merged and no row can be a stored event, so the rows can go in as they are."""
    if merged_among(connection, chunk.users) or ids_in_use(connection, filter(None, chunk.columns["id"])):
        return False
    users = dict.fromkeys(compress(chunk.users, chunk.columns["natural_key"]))
    times = chunk.columns["timestamp"]
    return not active_between(connection, users, min(times), max(times))


def _insert(connection: sa.Connection, chunk: EventChunk, import_id: int) -> bool:
    """False, with nothing stored, if a request got one of the events in first."""
    driver: Any = connection.connection.driver_connection
    if connection.dialect.name == "postgresql":
        return copy_lines(driver, chunk.data, import_id)
    filled = {name: column for name, column in chunk.columns.items() if name == "timestamp" or any(column)}
    if "value" in filled:  # SQLite's own reading of a decimal can be off in the last bit
        filled["value"] = [text and float(text) for text in filled["value"]]
    places = {name: "nullif(?, '')" if name in COLUMNS[4:] else "?" for name in filled}
    places["import_id"] = str(import_id)
    if "id" not in filled:
        places["natural_key"] = "1"
        del filled["natural_key"]
    cells: list[Any] = [None] * (len(filled) * len(chunk))
    for at, column in enumerate(filled.values()):
        cells[at :: len(filled)] = column
    with large_cache(driver):
        for part in batches(cells, _ROWS_PER_INSERT * len(filled)):
            rows = ",".join([f"({','.join(places.values())})"] * (len(part) // len(filled)))
            # FAIL keeps no journal to undo one statement by. An error rolls the transaction back anyway.
            driver.execute(f"INSERT OR FAIL INTO events ({','.join(places)}) VALUES {rows}", part)
    return True
