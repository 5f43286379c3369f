"""SQL that reads the column `timestamp` as microseconds since 1970."""

from app.imports.formats.source import BadRow
from app.imports.reading import TextTable

_HAS_TIME = (
    r"""coalesce(lower("timestamp") NOT IN ('', 'null', '\n', 'na', 'n/a', 'nan', 'nat', 'none'), false)"""
)
IS_VALID = "time BETWEEN epoch_us(DATE '0001-01-01') AND epoch_us(TIMESTAMP '9999-12-31 23:59:59.999999')"

_UNITS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
_NUMBER = r"-?\d{1,19}([.,]\d*)?([eE]\+?\d\d?)?"
_COMPACT = r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d([0-2]\d[0-5]\d[0-5]\d)?"
_YEAR_LAST = r"^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)((?:,? |T).*)?$"
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S %z")
# Two-digit years come first, since %Y would take 25 for the year 25.
_NAMED_MONTHS = ("%d-%b-%y", "%d %b %y", "%d-%b-%Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_WHOLE_FORMS = ("%a %b %d %H:%M:%S %z %Y", "%a %d %b %Y %H:%M:%S GMT", "%a %d %b %Y %H:%M:%S %z")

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
    SELECT count(*), bool_or(a > 12 AND b <= 12), bool_or(b > 12 AND a <= 12), bool_and(dotted),
        min((line, "timestamp")) FILTER (a <> b)
    FROM (
        SELECT line, "timestamp", regexp_matches("timestamp", '^\\d+\\.') AS dotted,
            regexp_extract("timestamp", '{_YEAR_LAST}', 1)::INT AS a,
            regexp_extract("timestamp", '{_YEAR_LAST}', 2)::INT AS b
        FROM cells WHERE regexp_matches("timestamp", '{_YEAR_LAST}')
    )
"""


def time_expressions(table: TextTable) -> tuple[str, str]:
    """A row's time, and whether its cell is meant to hold one."""
    if "timestamp" not in table.layout.columns:
        return "NULL::BIGINT", "false"
    if table.options.time_unit is None and table.one(_ALL_SECONDS)[0]:  # as in most large files
        return '"timestamp"::BIGINT * 1000000', '"timestamp" IS NOT NULL'
    return _from_any(table), _HAS_TIME


def _from_any(table: TextTable) -> str:
    """NULL for a cell that is no time. What had to be assumed is added to the table's assumptions."""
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
        )
    if not 1e8 <= high < 1e11:
        unit = "s" if high < 1e11 else "ms" if high < 1e14 else "us" if high < 1e17 else "ns"
        table.assumptions.append(
            f"Times up to {high:.0f} were read as {_UNITS[unit]} since 1970; --time-unit changes that."
        )


def _from_number(number: str, unit: str | None) -> str:
    """Each unit puts the years 1973 to 5138 in a range of its own, so a number's size tells its unit."""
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

    text = """replace("timestamp", ',', '')"""
    order = _date_order(table)
    year_last = rf"""regexp_replace({text}, '{_YEAR_LAST}', '\1-\2-\3\4')"""
    year_first = rf"""regexp_replace({text}, '^(\d+)[/.](\d+)[/.]', '\1-\2-')"""
    # A cast alone would take 01-02-03 for a day in the year 1.
    return rf"""
        CASE WHEN regexp_matches("timestamp", '^\d{{4}}[-/.]\d\d?[-/.]\d') THEN CASE
            WHEN regexp_matches("timestamp", '(?i)[ap]m$') THEN {parsed(year_first, ("%Y-%m-%d",))}
            WHEN regexp_full_match("timestamp", '\d{{4}}-\d\d-\d\d([T ][\d:.]+(Z|\+00(:00)?)?)?')
                THEN epoch_us(try_cast("timestamp" AS TIMESTAMP))
            ELSE epoch_us(try_cast(
                regexp_replace(upper({year_first}), ' ([+-]\d)', '\1') AS TIMESTAMPTZ)) END
        WHEN regexp_matches("timestamp", '{_YEAR_LAST}')
            THEN {parsed(year_last, (f"{order}-%y", f"{order}-%Y"))}
        ELSE {parsed(text, _NAMED_MONTHS, _WHOLE_FORMS)} END
    """


def _date_order(table: TextTable) -> str:
    order = table.options.date_order
    if order is None:
        count, day_first, month_first, dotted, example = table.one(_SURVEY_ORDER)
        if example and day_first == month_first and (day_first or not dotted):
            raise BadRow(
                example[0],
                f"the dates, such as {example[1][:40]!r}, do not settle whether the day or the month "
                "comes first; give --date-order day-first or month-first",
            )
        order = "month-first" if month_first else "day-first"
        if count and example:
            table.assumptions.append(f"Dates were read as {order}; --date-order changes that.")
    return "%d-%m" if order == "day-first" else "%m-%d"
