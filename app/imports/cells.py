"""Checking a column of ids and reading a column of numbers, in SQL."""

import json
import re

from app.core.values import MAX_ID_LENGTH, id_problem
from app.imports.formats import BadFile, BadRow
from app.imports.reading import Table
from app.imports.values import (
    EITHER_MARK,
    MISSING,
    OBJECT,
    ROUNDED,
    WAS_ROUNDED,
    Numbers,
    is_number,
    read_number,
)

IS_MISSING = "IN ('" + "', '".join(MISSING) + "')"
IS_PLACEHOLDER = "IN ('0', '0.0', '-')"  # how shops write that a row has no order, or an item no group
# Each of the rules for an id, with an id that breaks it.
_ID_RULES = {
    "id = ''": "",
    f"strlen(id) > {MAX_ID_LENGTH} AND length(id) > {MAX_ID_LENGTH}": "x" * (MAX_ID_LENGTH + 1),
    "id IN ('.', '..')": ".",
    r"regexp_matches(id, '[\x00-\x1f\x7f-\x9f]')": "\0",
}
_DOUBTS = {
    rf'{ROUNDED}|\d+\.0|=".*"': "a spreadsheet may have changed it. If so, save it as text",
    r"NULL|\\N": "it may stand for a missing value. If so, remove its rows",
    r"'.+'": "its apostrophes may be meant as quotes. If so, write double quotes",
}
_PLAIN = r"-?\d{1,15}(\.\d\d?|\.\d{4,20})?"  # it can be read in one way only, so a cast will do
_WRITTEN_WITH_POINT = {"$", "USD", "GBP", "¥", "JPY", "CNY", "INR"}


def id_rules(table: Table) -> dict[str, str]:
    """Conditions on a column `id` that refuse it, each with its reason."""
    rules = {rule: f"is refused, as {id_problem(example)}" for rule, example in _ID_RULES.items()}
    rounded = {f"regexp_full_match(id, '{ROUNDED}')": WAS_ROUNDED}
    return rules if table.options.keep_rounded_ids else rules | rounded


def check_ids(table: Table, field: str, column: str = "") -> None:
    """Reject the rows with a bad id in this column of `parsed`. The table `ids` gets the distinct ids.

    Those are checked first, being far fewer. Without a column, only what concerns the whole file is checked.
    """
    ids = f"{column} AS id FROM parsed" if column else f'"{field}" AS id FROM cells'
    table.run(f"CREATE OR REPLACE TABLE ids AS SELECT DISTINCT {ids}")
    found = "SELECT min(id) FROM ids WHERE regexp_full_match(id, ?)"
    if not table.is_export and (example := table.one(found, OBJECT)[0]):
        key = re.search(r"(?i)[\"'](\w*(id|sku))[\"']\s*:", example)
        path = f"{table.layout.columns[field]}{'[]' * example.startswith('[')}.{key[1] if key else 'KEY'}"
        advice = f"Give the path to one, such as --columns {field}={path[:80]}."
        raise BadFile(f"The {field}'s column holds objects, which are never ids. {advice}", "columns")
    for condition, reason in id_rules(table).items() if column else ():
        if table.one(f"SELECT EXISTS (FROM ids WHERE {condition})")[0]:
            flags = ["keep_rounded_ids"] * (reason == WAS_ROUNDED)
            table.reject(field, f"{column} IN (FROM ids WHERE {condition})", reason, *flags)
            table.run(f"DELETE FROM ids WHERE {condition}")
    for pattern, doubt in _DOUBTS.items():
        if example := table.one(found, pattern)[0]:
            table.note(f"The {field} {example[:40]} was kept as written, but {doubt}.")


def decimal_mark(table: Table, numbers: Numbers) -> str | None:
    """The decimal mark: as given, or as the column shows, or as the file's other columns do."""
    shown = [table.options.decimal] if table.options.decimal else list(numbers.marks)
    if not shown and not numbers.currencies & _WRITTEN_WITH_POINT and len(table.marks) == 1:
        shown = list(table.marks)
    if shown:
        return shown[0] if len(shown) == 1 else None
    # Semicolons separate where the comma marks decimals.
    is_doubtful = "," in numbers.ambiguous or numbers.currencies or table.source.format.endswith("semicolons")
    return None if is_doubtful and not numbers.currencies & _WRITTEN_WITH_POINT else "point"


def number_sql(table: Table, cell: str, words: dict[str, float] | None = None) -> str:
    """SQL for a cell's number, or NULL. `words` are in lower case. Each spelling is read once."""
    table.run(f"CREATE TABLE {cell}_texts AS SELECT DISTINCT {cell} AS text FROM cells WHERE {cell} <> ''")
    words = words or {}
    is_plain = f"regexp_full_match(text, '{_PLAIN}')" if not any(map(is_number, words)) else "false"
    others, numbers = f"SELECT text FROM {cell}_texts WHERE NOT ({is_plain})", Numbers()
    example = f"(SELECT text FROM {cell}_texts WHERE {is_plain} AND contains(text, '.') ORDER BY 1 LIMIT 1)"
    for (text,) in table.rows(f"{others} UNION ALL {example}"):
        numbers.add(text.strip())
    if len(numbers.currencies) > 1:
        raise BadFile(f"The numbers mix currencies: {', '.join(sorted(numbers.currencies))}. Convert them.")
    if (mark := decimal_mark(table, numbers)) is None and numbers.ambiguous:
        (line,) = table.one(f"SELECT min(line) FROM cells WHERE trim({cell}) = ?", numbers.ambiguous)
        raise BadRow(table.line(line), f"{numbers.ambiguous!r} {EITHER_MARK}", "decimal")
    if numbers.ambiguous:
        table.note(
            f"{numbers.ambiguous} was read as {read_number(numbers.ambiguous, mark):.12g}; see --decimal."
        )
    known = f"{cell}_numbers"
    table.run(
        f"CREATE TABLE {known} AS SELECT text, text::DOUBLE + 0.0 AS n FROM {cell}_texts WHERE {is_plain}"
    )
    for batch in table.batches(others):
        texts = ((text, text.strip()) for (text,) in batch)
        pairs = [
            {"text": text, "n": words.get(bare.lower(), read_number(bare, mark))} for text, bare in texts
        ]
        entries = """unnest(from_json(?, '[{"text": "VARCHAR", "n": "DOUBLE"}]'), recursive := true)"""
        table.scratch.execute(f"INSERT INTO {known} SELECT {entries}", [json.dumps(pairs)])
    return f"(SELECT n FROM {known} WHERE {known}.text = cells.{cell})"
