"""SQL that reads the column `timestamp` as microseconds since 1970."""

from typing import NamedTuple

from app.core.values import now
from app.imports.formats.source import BadRow
from app.imports.reading import TextTable
from app.imports.rejects import reject

_HAS_TIME = (
    r"""coalesce(lower("timestamp") NOT IN ('', 'null', '\n', 'na', 'n/a', 'nan', 'nat', 'none'), false)"""
)
_IS_VALID = "time BETWEEN epoch_us(DATE '0001-01-01') AND epoch_us(TIMESTAMP '9999-12-31 23:59:59.999999')"

_UNITS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
_NUMBER = r"-?\d{1,19}([.,]\d*)?([eE]\+?\d\d?)?"
_COMPACT = r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d([0-2]\d[0-5]\d[0-5]\d)?"
_YEAR_LAST = r"^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)((?:,? |T).*)?$"
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S %z")
# Two-digit years come first, since %Y would take 25 for the year 25.
_NAMED_MONTHS = ("%d-%b-%y", "%d %b %y", "%d-%b-%Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_WHOLE_FORMS = (
    "%a %b %d %H:%M:%S %z %Y",
    "%a %b %d %H:%M:%S %Y",
    "%a %d %b %Y %H:%M:%S",
    "%a %d %b %Y %H:%M:%S %z",
)
_UTC = r"(?i) (?:UTC|GMT)( \d{4})?$"
# No abbreviation of a zone, which a cast would take for one of the places that share it: BST for Bangladesh.
_CLEAR_ZONE = r"(?i)[-/.\d]+([T\s]+[\d:.]+)?\s*(Z|(UTC|GMT)?\s*([+-][\d:]+)?|[A-Z]+/\S+)"
_ABBREVIATED_ZONE = r"(?i):\d\d(\.\d+)?\s*([AP]M\s+)?\(?[A-Z]{3,5}\)?( \d{4})?$"
# Over half of all days are past the 12th, so far fewer such dates are more likely slips than evidence.
_MOST_DATES_FOR_EACH_CLEAR_ONE = 20

_ALL_SECONDS = r"""SELECT NOT EXISTS (FROM cells WHERE NOT regexp_full_match("timestamp", '[1-9]\d{8,9}'))"""
_SURVEY = f"""
    SELECT count(*), count(number), min(number), max(number),
        count(*) FILTER (regexp_full_match("timestamp", '{_COMPACT}'))
    FROM (
        SELECT "timestamp", try_cast(replace("timestamp", ',', '.') AS DOUBLE) AS number
        FROM cells WHERE {_HAS_TIME}
    )
"""
_SURVEY_ORDER = f"""
    SELECT CASE WHEN a > 12 THEN 'day-first' WHEN b > 12 THEN 'month-first' ELSE 'either' END AS reading,
        count(*), min(line), left(arg_min("timestamp", line), 40), bool_and(dotted)
    FROM (
        SELECT line, "timestamp", regexp_matches("timestamp", '^\\d+\\.') AS dotted,
            try_cast(regexp_extract("timestamp", '{_YEAR_LAST}', 1) AS INT) AS a,
            try_cast(regexp_extract("timestamp", '{_YEAR_LAST}', 2) AS INT) AS b
        FROM cells WHERE regexp_matches("timestamp", '{_YEAR_LAST}')
    ) WHERE a <> b AND least(a, b) <= 12 GROUP BY reading
"""


class _Dates(NamedTuple):
    """A group of dates that can be read in the same day-month orders, and the first of them."""

    rows: int
    line: int
    text: str
    are_dotted: bool


def time_expressions(table: TextTable) -> tuple[str, str]:
    """A row's time, and whether its cell is meant to hold one."""
    if "timestamp" not in table.layout.columns:
        return "NULL::BIGINT", "false"
    if table.options.time_unit is None and table.one(_ALL_SECONDS)[0]:  # as in most large files
        return '"timestamp"::BIGINT * 1000000', '"timestamp" IS NOT NULL'
    return _from_any(table), _HAS_TIME


def check_times(table: TextTable) -> None:
    is_bad = f"has_time AND ({_IS_VALID}) IS NOT TRUE"
    if not table.one(f"SELECT EXISTS (FROM parsed WHERE {is_bad})")[0]:
        return
    abbreviated = f"""
        SELECT line FROM cells
        WHERE regexp_matches("timestamp", '{_ABBREVIATED_ZONE}') AND NOT regexp_matches("timestamp", '{_UTC}')
    """
    reasons = {
        f"{is_bad} AND position IN ({abbreviated})": (
            "abbreviates its time zone, and places share such names; write an offset, such as +01:00, or UTC"
        ),
        is_bad: "is neither a count since 1970 nor a time such as 2025-01-31T09:30:00Z",
    }
    for condition, reason in reasons.items():
        reject(table, "timestamp", condition, reason)


def note_future_times(table: TextTable) -> None:
    count, line = table.one(f"SELECT count(*), min(position) FROM parsed WHERE time > {now()}")
    if count:
        (text,) = table.one(f'SELECT left("timestamp", 40) FROM cells WHERE line = {line}')
        more = f", as do {count - 1:,} more" if count > 2 else ", as does one more" * (count - 1)
        table.assumptions.append(
            f"The time {text} on line {line} lies in the future{more}. "
            "If that is wrong, check the time zone, --date-order or --time-unit."
        )


def _from_any(table: TextTable) -> str:
    """Return SQL for a cell's time, or NULL if it is none, and note what was assumed."""
    count, numbers, low, high, compact = table.one(_SURVEY)
    unit = table.options.time_unit
    if not count:
        return "NULL::BIGINT"
    # Only a whole column is telling: one count of seconds may look like 20250131 by chance.
    if compact == count and unit is None:
        table.assumptions.append(
            "Times such as 20250131 were read as dates; --time-unit reads them as counts."
        )
        return """epoch_us(try_strptime("timestamp", ['%Y%m%d', '%Y%m%d%H%M%S']))"""
    if numbers and unit is None:
        _check_numbers(table, low, high)
    dates = _from_date(table) if numbers < count else "NULL"
    whole, exact = '"timestamp"::BIGINT', """try_cast(replace("timestamp", ',', '.') AS DECIMAL(28, 6))"""
    return rf"""
        CASE WHEN try_cast("timestamp" AS BIGINT)::VARCHAR = "timestamp"
            THEN {_from_number(whole, unit)}
        WHEN regexp_full_match("timestamp", '{_NUMBER}') THEN {_from_number(exact, unit)}
        ELSE {dates} END
    """


def _check_numbers(table: TextTable, low: float, high: float) -> None:
    if low >= 25_569 and high <= 60_000:  # 1970 to 2064, as a spreadsheet counts days
        line, text = table.one(f'SELECT line, "timestamp" FROM cells WHERE {_HAS_TIME} ORDER BY line LIMIT 1')
        raise BadRow(
            line,
            f"the timestamp {text[:40]!r} looks like a spreadsheet's count of days; "
            "format the column as dates, or give --time-unit s",
            flags=["time_unit"],
        )
    if not 1e8 <= high < 1e11:
        unit = "s" if high < 1e11 else "ms" if high < 1e14 else "us" if high < 1e17 else "ns"
        table.assumptions.append(
            f"Times up to {high:.0f} were read as {_UNITS[unit]} since 1970; --time-unit changes that."
        )


def _from_number(number: str, unit: str | None) -> str:
    """Return SQL for a Unix time.

    Each unit puts the years 1973 to 5138 in a range of its own, so a number's size tells its unit.
    """
    scaled = {
        "s": f"{number} * 1000000",
        "ms": f"{number} * 1000",
        "us": number,
        "ns": f"{number}::HUGEINT // 1000",
    }
    cases = {name: f"try(({value})::BIGINT)" for name, value in scaled.items()}
    if unit:
        return cases[unit]
    limits = zip(cases.values(), ("1e11", "1e14", "1e17", "5e18"), strict=True)
    branches = (f"WHEN abs({number}::DOUBLE) < {limit} THEN {value}" for value, limit in limits)
    return f"CASE {' '.join(branches)} END"


def _from_date(table: TextTable) -> str:
    def parsed(text: str, days: tuple[str, ...], more: tuple[str, ...] = ()) -> str:
        # One form with an offset would make all slower, so those are tried apart.
        forms = [day + clock for day in days for clock in _CLOCKS] + list(more)
        tries = (
            f"epoch_us(try_strptime({text}, {[form for form in forms if ('%z' in form) == zoned]}))"
            for zoned in (False, True)
        )
        return f"coalesce({', '.join(tries)})"

    text = rf"""regexp_replace(replace("timestamp", ',', ''), '{_UTC}', '\1')"""
    order = _date_order(table)
    year_last = rf"""regexp_replace({text}, '{_YEAR_LAST}', '\1-\2-\3\4')"""
    year_first = rf"""regexp_replace({text}, '^(\d+)[/.](\d+)[/.]', '\1-\2-')"""
    # A cast alone would take 01-02-03 for a day in the year 1.
    return rf"""
        CASE WHEN regexp_matches("timestamp", '^\d{{4}}[-/.]\d\d?[-/.]\d') THEN CASE
            WHEN regexp_full_match("timestamp", '\d{{4}}-\d\d-\d\d([T ][\d:.]+(Z|\+00(:00)?)?)?')
                THEN epoch_us(try_cast("timestamp" AS TIMESTAMP))
            WHEN regexp_matches({text}, '(?i)\d\s*[ap]m$') THEN {parsed(year_first, ("%Y-%m-%d",))}
            WHEN regexp_full_match({text}, '{_CLEAR_ZONE}') THEN epoch_us(try_cast(
                regexp_replace(upper({year_first}), ' ([+-]\d)', '\1') AS TIMESTAMPTZ)) END
        WHEN regexp_matches("timestamp", '{_YEAR_LAST}')
            THEN {parsed(year_last, (f"{order}-%y", f"{order}-%Y"))}
        ELSE {parsed(text, _NAMED_MONTHS, _WHOLE_FORMS)} END
    """


def _date_order(table: TextTable) -> str:
    order = table.options.date_order or _shown_order(table)
    return "%d-%m" if order == "day-first" else "%m-%d"


def _shown_order(table: TextTable) -> str:
    """The order that the dates with a number above 12 agree on, if they are not too few."""
    found = table.scratch.execute(_SURVEY_ORDER).fetchall()
    clear = {str(reading): _Dates(*rest) for reading, *rest in found}
    either = clear.pop("either", None)
    advice = "; give --date-order day-first or month-first"
    if len(clear) == 2:
        (order, few), (other_order, many) = sorted(clear.items(), key=lambda pair: pair[1])
        raise BadRow(
            few.line,
            f"the date {few.text!r} is {order}, "
            f"but {many.text!r} on line {many.line} is {other_order}{advice}",
            flags=["date_order"],
        )
    if either and either.are_dotted and "month-first" not in clear:
        table.assumptions.append("Dates were read as day-first; --date-order changes that.")
        return "day-first"
    if clear:
        [(order, shown)] = clear.items()
        if either and either.rows > _MOST_DATES_FOR_EACH_CLEAR_ONE * shown.rows:
            raise BadRow(
                shown.line,
                f"the date {shown.text!r} is {order}, but too few are like it to settle the order of "
                f"{either.rows:,} others, such as {either.text!r}{advice}",
                flags=["date_order"],
            )
        table.assumptions.append(
            f"Dates were read as {order}, as {shown.text} on line {shown.line} is; --date-order changes that."
        )
        return order
    if either:
        raise BadRow(
            either.line,
            f"the dates, such as {either.text!r}, do not settle "
            f"whether the day or the month comes first{advice}",
            flags=["date_order"],
        )
    return "day-first"  # both orders give the same
