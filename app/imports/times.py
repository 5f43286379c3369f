"""Reading a column of times in SQL: counts since 1970, and dates as people write them."""

from app.core.values import now
from app.imports.formats import BadRow
from app.imports.reading import Table

_NO_TIME = r"('', 'null', '\n', 'na', 'n/a', 'nan', 'nat', 'none')"
_IS_A_TIME = "BETWEEN epoch_us(DATE '0001-01-01') AND epoch_us(TIMESTAMP '9999-12-31 23:59:59.999999')"

_UNITS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
_COUNT = r"-?\d{1,19}([.,]\d*)?([eE]\+?\d\d?)?"
_COMPACT = r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d([0-2]\d[0-5]\d[0-5]\d)?"
_YEAR_LAST = r"^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)((?:,? |T).*)?$"
_CLOCKS = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
_CLOCKS += [" %H:%M %z", " %H:%M:%S %z"]
# Two-digit years come first, since %Y would take 25 for the year 25.
_NAMED_MONTHS = ("%d-%b-%y", "%d %b %y", "%d-%b-%Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_WHOLE_FORMS = (
    "%a %b %d %H:%M:%S %z %Y",
    "%a %b %d %H:%M:%S %Y",
    "%A %B %d %Y",
    "%a %d %b %Y %H:%M:%S",
    "%a %d %b %Y %H:%M:%S %z",
)
_UTC = r"(?i) (?:UTC|GMT)( \d{4})?$"
# No abbreviation of a zone, which a cast would take for one of the places that share it: BST for Bangladesh.
_CLEAR_ZONE = r"(?i)[-/.\d]+([T\s]+[\d:.]+)?\s*(Z|(UTC|GMT)?\s*([+-][\d:]+)?|[A-Z]+/\S+)"
_ABBREVIATED_ZONE = r"(?i):\d\d(\.\d+)?\s*([AP]M\s+)?\(?[A-Z]{3,5}\)?( \d{4})?$"
# Over half of all days are past the 12th, so far fewer such dates are more likely slips than evidence.
_MOST_DATES_FOR_EACH_CLEAR_ONE = 20
_SURVEY_ORDER = """
    SELECT CASE WHEN a > 12 THEN 'day-first' WHEN b > 12 THEN 'month-first' ELSE 'either' END AS reading,
        count(*), min(line) // ?, left(arg_min(text, line), 40), bool_and(regexp_matches(text, '^\\d+\\.'))
    FROM (
        SELECT line, text, try_cast(regexp_extract(text, $form, 1) AS INT) AS a,
            try_cast(regexp_extract(text, $form, 2) AS INT) AS b
        FROM (SELECT line, unnest([$cells]) AS text FROM cells) WHERE regexp_matches(text, $form)
    ) WHERE a <> b AND least(a, b) <= 12 GROUP BY reading
""".replace("$form", f"'{_YEAR_LAST}'")


def time_sql(table: Table) -> tuple[str, str]:
    """SQL for a row's time in microseconds since 1970, and for whether its cell is meant to hold one."""
    if "timestamp" not in table.layout.columns:
        return "NULL::BIGINT", "false"
    cell, unit = '"timestamp"', table.options.time_unit
    has_time = f"coalesce(lower({cell}) NOT IN {_NO_TIME}, false)"
    odd = rf"FROM cells WHERE NOT regexp_full_match({cell}, '[1-9]\d{{8,9}}')"
    if unit is None and not table.one(f"SELECT EXISTS ({odd})")[0]:  # all are seconds, as in most large files
        return f"{cell}::BIGINT * 1000000", f"{cell} IS NOT NULL"
    count, numbers, low, high, compact, line, first = table.one(f"""
        SELECT count(*), count(n), min(n), max(n), count(*) FILTER (regexp_full_match({cell}, '{_COMPACT}')),
            min(line), left(arg_min({cell}, line), 40)
        FROM (SELECT *, try_cast(replace({cell}, ',', '.') AS DOUBLE) AS n FROM cells WHERE {has_time})
    """)
    # Only a whole column is telling: one count of seconds may look like 20250131 by chance.
    if count and compact == count and unit is None:
        table.note("Times such as 20250131 were read as dates; --time-unit reads them as counts.")
        return f"epoch_us(try_strptime({cell}, ['%Y%m%d', '%Y%m%d%H%M%S']))", has_time
    if numbers and unit is None and low >= 25_569 and high <= 60_000:  # 1970 to 2064
        reason = "looks like a spreadsheet's count of days; format the column as dates, or give --time-unit s"
        raise BadRow(table.line(line), f"the timestamp {first!r} {reason}", "time_unit")
    if numbers and unit is None and not 1e8 <= high < 1e11:
        name = _UNITS["s" if high < 1e11 else "ms" if high < 1e14 else "us" if high < 1e17 else "ns"]
        table.note(f"Times up to {high:.0f} were read as {name} since 1970; --time-unit changes that.")
    dates = date_sql(cell, date_order(table, [cell])) if numbers < count else "NULL"
    exact = f"try_cast(replace({cell}, ',', '.') AS DECIMAL(28, 6))"
    whole = f"try_cast({cell} AS BIGINT)::VARCHAR = {cell} THEN {_from_number(f'{cell}::BIGINT', unit)}"
    decimal = f"regexp_full_match({cell}, '{_COUNT}') THEN {_from_number(exact, unit)}"
    return f"CASE WHEN {whole} WHEN {decimal} ELSE {dates} END", has_time


def check_times(table: Table) -> None:
    if table.such_rows(is_bad := f"has_time AND (time {_IS_A_TIME}) IS NOT TRUE"):
        zoned = f"""regexp_matches("timestamp", '{_ABBREVIATED_ZONE}')"""
        zoned += f""" AND NOT regexp_matches("timestamp", '{_UTC}')"""
        why = "abbreviates its time zone, and places share such names; write an offset, as +01:00, or UTC"
        table.reject("timestamp", f"{is_bad} AND position IN (SELECT line FROM cells WHERE {zoned})", why)
        why = "is neither a count since 1970 nor a time such as 2025-01-31T09:30:00Z"
        table.reject("timestamp", is_bad, why)
    count, line = table.one(f"SELECT count(*), min(position) FROM parsed WHERE time > {now()}")
    if count:
        (text,) = table.one(f'SELECT left("timestamp", 40) FROM cells WHERE line = {line}')
        more = f", as do {count - 1:,} more" if count > 2 else ", as does one more" * (count - 1)
        table.note(
            f"The time {text} on line {table.line(line)} lies in the future{more}. "
            "If that is wrong, check the time zone, --date-order or --time-unit."
        )


def _from_number(number: str, unit: str | None) -> str:
    """Return SQL for a Unix time.

    Each unit puts the years 1973 to 5138 in a range of its own, so a number's size tells its unit.
    """
    scaled = {"s": f"{number} * 1000000", "ms": f"{number} * 1000", "us": number}
    scaled["ns"] = f"{number}::HUGEINT // 1000"
    cases = {name: f"try(({value})::BIGINT)" for name, value in scaled.items()}
    if unit:
        return cases[unit]
    limits = zip(cases.values(), ("1e11", "1e14", "1e17", "5e18"), strict=True)
    branches = (f"WHEN abs({number}::DOUBLE) < {limit} THEN {value}" for value, limit in limits)
    return f"CASE {' '.join(branches)} END"


def date_sql(cell: str, order: str) -> str:
    def parsed(text: str, days: tuple[str, ...], more: tuple[str, ...] = ()) -> str:
        # One form with an offset would make all slower, so those are tried apart.
        forms = [day + clock for day in days for clock in _CLOCKS] + list(more)
        tries = (
            f"epoch_us(try_strptime({text}, {[form for form in forms if ('%z' in form) == zoned]}))"
            for zoned in (False, True)
        )
        return f"coalesce({', '.join(tries)})"

    text = rf"""regexp_replace(replace({cell}, ',', ''), '{_UTC}', '\1')"""
    order = "%d-%m" if order == "day-first" else "%m-%d"
    year_last = rf"""regexp_replace({text}, '{_YEAR_LAST}', '\1-\2-\3\4')"""
    year_first = rf"""regexp_replace({text}, '^(\d+)[/.](\d+)[/.]', '\1-\2-')"""
    # A cast alone would take 01-02-03 for a day in the year 1.
    return rf"""
        CASE WHEN regexp_matches({cell}, '^\d{{4}}[-/.]\d\d?[-/.]\d') THEN CASE
            WHEN regexp_full_match({cell}, '\d{{4}}-\d\d-\d\d([T ][\d:.]+(Z|\+00(:00)?)?)?')
                THEN epoch_us(try_cast({cell} AS TIMESTAMP))
            WHEN regexp_matches({text}, '(?i)\d\s*[ap]m$') THEN {parsed(year_first, ("%Y-%m-%d",))}
            WHEN regexp_full_match({text}, '{_CLEAR_ZONE}') THEN epoch_us(try_cast(
                regexp_replace(upper({year_first}), ' ([+-]\d)', '\1') AS TIMESTAMPTZ)) END
        WHEN regexp_matches({cell}, '{_YEAR_LAST}')
            THEN {parsed(year_last, (f"{order}-%y", f"{order}-%Y"))}
        ELSE {parsed(text, _NAMED_MONTHS, _WHOLE_FORMS)} END
    """


def date_order(table: Table, cells: list[str]) -> str:
    """The order that is given, or that the dates with a number above 12 agree on, if they are not too few."""
    if table.options.date_order:
        return table.options.date_order
    query = _SURVEY_ORDER.replace("$cells", ", ".join(cells))
    found = table.scratch.execute(query, [table.stride]).fetchall()
    # For each reading: how many dates allow it, the first one's line and text, and whether all have dots.
    clear = sorted((rest, str(reading)) for reading, *rest in found if reading != "either")
    either = (row[1:] for row in found if row[0] == "either")
    unclear, line, text, are_dotted = next(either, (0, 0, "", False))
    reason = f"the dates, such as {text!r}, do not settle whether the day or the month comes first"
    if len(clear) < 2 and are_dotted and all(order == "day-first" for _, order in clear):
        table.note("Dates were read as day-first; --date-order changes that.")
        return "day-first"
    if clear:
        ((count, line, example, _), order), ((_, other_line, other, _), other_order) = clear[0], clear[-1]
        if len(clear) == 1 and unclear <= _MOST_DATES_FOR_EACH_CLEAR_ONE * count:
            table.note(f"Dates were read as {order}, as {example} on line {line} is; see --date-order.")
            return order
        too_few = f"too few are like it to settle the order of {unclear:,} others, such as {text!r}"
        but = too_few if len(clear) == 1 else f"{other!r} on line {other_line} is {other_order}"
        reason = f"the date {example!r} is {order}, but {but}"
    if clear or unclear:
        raise BadRow(line, f"{reason}; give --date-order day-first or month-first", "date_order")
    return "day-first"  # both orders give the same
