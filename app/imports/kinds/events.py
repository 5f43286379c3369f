"""Checking a file of events: their ids, types, orders, returns and repeats."""

import json
import re
import reprlib
from collections import Counter
from functools import partial
from typing import get_args
from unicodedata import normalize

from app.core.database import Database
from app.events.known_types import read_known_types
from app.events.lookups import ask_each
from app.events.returns import bought_in
from app.events.tables import MAX_TYPES, VIEW, Meaning, Role
from app.events.types import TooManyTypes, add_types, check_room, room_beside, type_problem
from app.imports.cells import IS_MISSING, IS_PLACEHOLDER, check_ids, id_rules, number_sql
from app.imports.formats import BadFile
from app.imports.kinds import DISTINCT_IDS, EVENTS, is_export
from app.imports.kinds.chunks import Checked
from app.imports.kinds.event_chunks import event_chunks
from app.imports.reading import Table
from app.imports.summary import Summary, TypeCount
from app.imports.times import check_times, time_sql

_MOST_TYPES = 10 * MAX_TYPES  # the limit does not count those that are stored as ignored
_NO_USER, _CANCELLED = "for having no user", "as their order was cancelled or refunded"
_BOUGHT = dict.fromkeys(("user_id", "order_id", "item_id"), "VARCHAR") | {"value": "DOUBLE", "time": "BIGINT"}
_IS_DESCRIBED = "SELECT 1 FROM items WHERE id = member.value AND coalesce(title, description) IS NOT NULL"
_EXPORTED_TIME = r"""regexp_matches(coalesce("timestamp", ''), '\.\d{6}Z$')"""
_PARSE = """
    CREATE TABLE parsed AS SELECT line AS position, {user} AS user_id, {item} AS item_id, {id} AS id_id,
        coalesce({type}, ?) AS type, {type} IS NOT NULL AS has_type, {time} AS time, {has_time} AS has_time,
        {number} AS value, {value} IS NOT NULL AS has_value, {recommendation} AS recommendation_id,
        {order} AS order_id, {meaning} AS meaning, {role} AS role FROM cells
"""
_SAMPLE = '*, user_id "user", item_id item, id_id id, recommendation_id recommendation, order_id "order"'
# An order may have one item twice, as in two colours. After other rows, it is the order again.
_ADD_UP_LINES = """
    UPDATE parsed SET value = total FROM (
        SELECT min(position) AS first, sum(value) AS total FROM (
            SELECT *, if($1 > 1 OR id_id IS NOT NULL, position // $1, row_number() OVER (ORDER BY position)
                - row_number() OVER (PARTITION BY order_id ORDER BY position)) AS run FROM parsed
        ) WHERE order_id IS NOT NULL GROUP BY user_id, item_id, type, time, order_id, run HAVING count(*) > 1
    ) WHERE position = first
"""
# A refund is the buyer's, who may have had another id then.
_RETURN_PURCHASES = """
    INSERT INTO parsed BY NAME SELECT DISTINCT ON (order_id, b.user_id, b.item_id) undoing.* REPLACE (
        b.user_id AS user_id, b.item_id AS item_id, b.value AS value, order_id AS id_id, 'refund' AS type,
        greatest(undoing.time, b.time + 1) AS time, false AS has_value
    ) FROM undoing JOIN (
        SELECT user_id, order_id, item_id, value, time FROM parsed WHERE type IN ('purchase', 'transaction')
        UNION ALL SELECT unnest(from_json(?, ?), recursive := true)
    ) AS b USING (order_id) WHERE coalesce(undoing.item_id, b.item_id) = b.item_id AND NOT EXISTS (
        FROM parsed AS own WHERE own.type = 'refund' AND own.order_id = b.order_id AND own.item_id = b.item_id
    ) ORDER BY position
"""
# A tracker sends a purchase again when its page is loaded again.
_REPEATED_ORDERS = """
    UNION SELECT position FROM parsed WHERE order_id IS NOT NULL AND type <> 'refund'
    QUALIFY row_number() OVER (PARTITION BY user_id, item_id, type, order_id ORDER BY position) > 1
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


def check_events(table: Table, database: Database | None = None) -> tuple[Summary, int]:
    """Make the table `parsed`. Gives the number of good rows that repeat an earlier one, which it lacks."""
    layout = table.layout
    _parse(table)
    table.leave_out(_NO_USER, "user_id IS NULL", rows="parsed")
    if "order" in layout.columns and not table.is_export:
        _drop_bad_orders(table)
        if layout.recipe:
            table.run(_ADD_UP_LINES, table.stride)
            _take_back_orders(table, database)
    table.leave_out("for naming no item", "item_id IS NULL", rows="parsed")
    for name in (name for name in ("user", "item", "id", "recommendation") if name in layout.columns):
        check_ids(table, name, f"{name}_id")
    _check_types(table)
    check_times(table)
    advice = "is not a number; to leave the column out, give --columns value=-"
    table.reject("value", "has_value AND (value IS NULL OR NOT isfinite(value))", advice, "columns")
    summary = table.summarize(table.one("SELECT count(*) FROM parsed")[0])
    summary.no_user = table.left_out[_NO_USER]
    session = next((name for name in layout.ignored if EVENTS.fields_of([name]) == ["user"]), "NAME")
    advice = f" To keep them, take every row's user from a column of sessions: --columns user={session[:40]}."
    if not summary.rows and not table.left_out[_CANCELLED]:
        why = "No row has a user." if summary.no_user == table.read else "No row is an event of an item."
        counts = "".join(f" Left out {reason}: {count:,}." for reason, count in table.left_out.items())
        raise BadFile(why + counts + advice * bool(summary.no_user), "columns")
    if summary.no_user and not layout.recipe:
        table.note(f"Rows whose user is empty, or a word such as NA or NULL, were left out.{advice}")
    repeats = _drop_repeats(table)
    types = dict(table.rows("SELECT type, count(*) AS n FROM parsed GROUP BY type ORDER BY n DESC, type"))
    summary.types = [TypeCount(type=name, count=count) for name, count in types.items()]
    _note_defaults(table)
    _note_similar_types(table, list(types), [])
    return summary, repeats


def _parse(table: Table) -> None:
    """An export means what it says, even a user NA. Foretaste knows its own by the columns and the times."""
    if is_export(EVENTS, table.layout.headings) and "timestamp" in table.layout.columns:
        is_parquet = table.source.format == "Parquet"
        table.is_export = is_parquet or table.one(f"SELECT bool_and({_EXPORTED_TIME}) FROM cells")[0]
    given = set(table.cell_names())
    cell = "nullif({0}, '')" if table.is_export else f"if({{0}} {IS_MISSING}, NULL, nullif({{0}}, ''))"
    cells = dict.fromkeys(EVENTS.tiers, "NULL::VARCHAR")
    cells |= {name: cell.format(f'cells."{name}"') for name in given}
    number = number_sql(table, "value") if "value" in given else "NULL::DOUBLE"
    if given >= {"value", "quantity"}:
        quantity = f"if({cells['quantity']} IS NULL, 1, {number_sql(table, 'quantity')})"
        number = f"round({number} * {quantity}, 9)"
    time, has_time = time_sql(table)
    table.run(_PARSE.format(time=time, has_time=has_time, number=number, **cells), table.options.type or VIEW)
    if given >= {"value", "quantity"}:  # as messages and the rejects are to have it
        whole = "coalesce(parsed.value::VARCHAR, cells.value || ' × ' || quantity, cells.value)"
        table.run(f"UPDATE cells SET value = {whole} FROM parsed WHERE position = line")


def _drop_bad_orders(table: Table) -> None:
    """The events are good without them."""
    rules = " OR ".join([*id_rules(table), f"id {IS_PLACEHOLDER}"])
    is_bad = f"order_id IN (FROM (SELECT DISTINCT order_id AS id FROM parsed) WHERE {rules})"
    if such := table.such_rows(is_bad):
        (example,) = table.one(f"SELECT arg_min(order_id, position) FROM parsed WHERE {is_bad}")
        table.run(f"UPDATE parsed SET order_id = NULL WHERE {is_bad}")
        then = "so its events are a basket only if they have one time"
        table.note(f"An order such as {example[:40]!r} was taken for none, {then}. {such}")


def _take_back_orders(table: Table, database: Database | None) -> None:
    """A cancelled line, and a refund that names only its order, return what is known to be bought in it."""
    is_undoing = "(type = 'refund' AND item_id IS NULL AND order_id IS NOT NULL)"
    if "cancelled" in table.layout.found:
        is_undoing += " OR position IN (SELECT line FROM cells WHERE cancelled = 'true')"
    table.run(f"CREATE TABLE undoing AS FROM parsed WHERE {is_undoing}")
    table.leave_out(_CANCELLED, is_undoing, rows="parsed")
    stored = []
    if database:
        with database.read() as connection:
            orders = table.rows("SELECT DISTINCT user_id, order_id, time FROM undoing WHERE order_id <> ''")
            rows = ((*order[:2], *each) for order in orders for each in bought_in(connection, *order))
            stored = [dict(zip(_BOUGHT, row, strict=True)) for row in rows]
    (added,) = table.one(_RETURN_PURCHASES, json.dumps(stored), json.dumps([_BOUGHT]))
    (used,) = table.one("SELECT count(*) FROM undoing SEMI JOIN parsed USING (position)")
    table.left_out -= Counter({_CANCELLED: used})
    table.read += added - used


def _check_types(table: Table) -> None:
    limit = "" if table.is_export else f"LIMIT {_MOST_TYPES + 1}"
    names = [name for (name,) in table.rows(f"SELECT DISTINCT type FROM parsed {limit}")]
    if len(names) > _MOST_TYPES and not table.is_export:
        raise _too_many_types("the file has far")
    for name, known in (("meaning", get_args(Meaning)), ("role", get_args(Role))):
        if name in table.layout.columns:
            table.reject(name, f"{name} NOT IN {known}", f"is none of {', '.join(known)}")
    for problem in set(filter(None, map(type_problem, names))):
        bad = [name for name in names if type_problem(name) == problem]
        table.run("CREATE OR REPLACE TABLE bad_types AS SELECT unnest(?::VARCHAR[])", bad)
        table.reject("type", "type IN (FROM bad_types)", f"is refused, as {problem}")


def _too_many_types(what: str) -> BadFile:
    return BadFile(
        f"There can be at most {MAX_TYPES} types of event, and {what} more. Nothing was stored. "
        "If the types come from the wrong column, give --columns type=NAME, or --columns type=- and --type. "
        "To make room, give a stored type the meaning `ignored`.",
        *("columns", "type"),
    )


def _drop_repeats(table: Table) -> int:
    if table.is_export:
        table.run(_TWINS_WITHOUT_ID_FIRST)
    table.run(_REPEATS + _REPEATED_ORDERS * bool(table.layout.recipe))
    if not (such := table.such_rows("position IN (FROM repeats)")):
        return 0
    same = "order, id or time" if table.layout.recipe else "time"
    if "id" in table.layout.columns and not table.layout.recipe:
        same = "id, or without an id its time"
        such += " If the column of ids means something else, give --columns id=-."
    elif table.layout.recipe and {"order", "value"} <= table.layout.columns.keys():
        such += " Where an order has an item twice, its one event has the sum of the values."
    table.note(f"A row with an earlier row's user, item, type and {same} counts as unchanged. {such}")
    return int(table.one("DELETE FROM parsed WHERE position IN (FROM repeats)")[0])


def _note_defaults(table: Table) -> None:
    columns, given = table.layout.columns, table.options.type
    if "type" not in columns and not given:
        table.note(f"No column is known to hold the type, so it is {VIEW}; --type changes that.")
    elif "type" in columns and given:
        table.note(
            f"The types are from the column {reprlib.repr(columns['type'])}, and --type is only for rows "
            "with none. To give it to all, add --columns type=-."
        )
    elif not given and (such := table.such_rows("NOT has_type")):
        table.note(f"A row with no type is a {VIEW}; --type changes that. {such}")
    if "timestamp" not in columns:
        table.note("No column is known to hold the time, so the events happen now, in the file's order.")
    elif such := table.such_rows("time IS NULL"):
        table.note(f"Rows with no time happen now, so after the others. {such}")
    if such := table.such_rows("value < 0"):
        table.note(f"A purchase with a negative value is a return, which cancels the user's last one. {such}")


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
    last = "SELECT type, arg_max({}, position) FROM parsed GROUP BY type"
    roles = dict(table.rows(last.format("role"))) if "role" in summary.columns else {}
    stated = {name: mapper.section.meaning_of(name) for name in types} if mapper else {}
    stated |= dict(table.rows(last.format("meaning"))) if "meaning" in summary.columns else {}
    meanings: dict[str, Meaning] = {name: meaning for name, meaning in stated.items() if meaning}
    summary.users, summary.items = table.one(DISTINCT_IDS)
    summary.sample, summary.in_catalog = table.sample(_SAMPLE), 0
    with database.read() as connection:
        for page in map(dict, table.batches("SELECT item_id, count(*) FROM parsed GROUP BY 1", 20_000)):
            summary.in_catalog += sum(page[item] for item in ask_each(connection, page, _IS_DESCRIBED))
        known_types = read_known_types(connection)
        rarest = [name for name in types if name not in known_types.names][
            room_beside(known_types.meanings) :
        ]
        # The store of such an export had ignored some types, but the file does not say which.
        if rarest and table.is_export and not meanings and len(types) > MAX_TYPES:
            meanings = dict.fromkeys(rarest, "ignored")
            table.note(
                f"Only {MAX_TYPES} types can count, so the {len(rarest):,} rarest are stored as `ignored`: "
                f"{reprlib.repr(rarest)}. Set their meanings before you train."
            )
        try:
            check_room(connection, types, meanings)
        except TooManyTypes as error:
            raise _too_many_types(f"{error.name!r} would be one") from None
    for what, own, at in (("meaning", meanings, 1), ("role", roles, 2)):
        if differing := [each[0] for each in known_types.types if own.get(each[0], each[at]) != each[at]]:
            table.note(f"These types keep their stored {what}, not the file's: {reprlib.repr(differing)}.")
    _note_similar_types(table, types, list(known_types.meanings))
    # The types are added at the start, so that no chunk meets the limit.
    begin = partial(add_types, names=types, meanings=meanings, roles=roles)
    entries = summary.rows - repeats
    return Checked(summary, event_chunks(table, entries), entries, begin, Counter(unchanged=repeats))
