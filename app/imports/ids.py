"""Ids in a file that are refused, or that are kept with a note."""

import re

from app.core.values import MAX_ID_LENGTH, id_problem
from app.imports.reading import TextTable
from app.imports.rejects import reject

# How R, pandas, spreadsheets, databases and scripts write a missing value. Na and Nan are names.
MISSING = r"('NA', 'N/A', 'n/a', '#N/A', '<NA>', 'NaN', 'nan', 'NULL', 'null', '\N', 'None', 'undefined')"
NONE_AT_ALL = "('0', '0.0', '-')"  # how shops write that a row has no order, or an item no group
# As spreadsheets write a long number. Without the plus, as in 1e5 or 0E8, it is an ordinary id.
_ROUNDED = r"-?[0-9]([.,][0-9]+)?[eE]\+[0-9]{2,3}"
_WAS_ROUNDED = (
    "looks rounded by a spreadsheet, which can make different ids the same; "
    "export the column again as text, or give --keep-rounded-ids"
)
# Each of the rules for an id, with an id that breaks it.
_RULES = {
    "{0} = ''": "",
    f"strlen({{0}}) > {MAX_ID_LENGTH} AND length({{0}}) > {MAX_ID_LENGTH}": "x" * (MAX_ID_LENGTH + 1),
    "{0} IN ('.', '..')": ".",
    r"regexp_matches({0}, '[\x00-\x1f\x7f-\x9f]')": "\0",
}
_DOUBTS = {
    rf'{_ROUNDED}|\d+\.0|=".*"': "a spreadsheet may have changed it. If so, save it as text",
    r"NULL|\\N": "it may stand for a missing value. If so, remove its rows",
    r"'.+'": "its apostrophes may be meant as quotes. If so, write double quotes",
}


class RoundedId(ValueError):
    flags = ("keep_rounded_ids",)


def check_ids(table: TextTable, field: str) -> None:
    """Reject rows with a bad id. The distinct ids are checked first, as they are far fewer than the rows."""
    table.scratch.execute(f"CREATE OR REPLACE TABLE ids AS SELECT DISTINCT {field}_id AS id FROM parsed")
    reasons = {rule.format("id"): f"is refused, as {id_problem(example)}" for rule, example in _RULES.items()}
    if not table.options.keep_rounded_ids:
        reasons[f"regexp_full_match(id, '{_ROUNDED}')"] = _WAS_ROUNDED
    for condition, reason in reasons.items():
        if table.one(f"SELECT EXISTS (FROM ids WHERE {condition})")[0]:
            flags = RoundedId.flags if reason == _WAS_ROUNDED else ()
            reject(table, field, f"{field}_id IN (FROM ids WHERE {condition})", reason, flags)
            table.scratch.execute(f"DELETE FROM ids WHERE {condition}")
    note_doubtful_ids(table, field, "FROM ids")


def drop_bad_orders(table: TextTable) -> None:
    """The events are good without them, and then go by their times."""
    rules = [*(rule.format("order_id") for rule in _RULES), f"order_id IN {NONE_AT_ALL}"]
    rules += [f"regexp_full_match(order_id, '{_ROUNDED}')"] * (not table.options.keep_rounded_ids)
    bad = " OR ".join(rules)
    count, line, example = table.one(
        f"SELECT count(*), min(position), arg_min(order_id, position) FROM parsed WHERE {bad}"
    )
    if count:
        table.scratch.execute(f"UPDATE parsed SET order_id = NULL WHERE {bad}")
        table.assumptions.append(
            f"An order such as {example[:40]!r} was taken for none, so its events are a basket only if they "
            f"have one time. Such rows: {count:,}, the first on line {line}."
        )


def refuse_rounded(field: str, text: str) -> None:
    if re.fullmatch(_ROUNDED, text):
        raise RoundedId(f"the {field} {text[:40]!r} {_WAS_ROUNDED}")


def note_doubtful_ids(table: TextTable, field: str, ids: str) -> None:
    """Add a note about ids that are kept but look wrong. `ids` is a query with the column `id`."""
    query = f"SELECT min(id) FROM ({ids}) WHERE regexp_full_match(id, ?)"
    for pattern, doubt in _DOUBTS.items():
        [(example,)] = table.scratch.execute(query, [pattern]).fetchall()
        if example:
            table.assumptions.append(f"The {field} {example[:40]} was kept as written, but {doubt}.")
