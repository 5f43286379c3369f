"""Ids, numbers, booleans and times as people write them. Every kind of file reads them here."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from app.core.values import MAX_ID_LENGTH, id_problem, now
from app.imports.formats import BadFile, BadRow

if TYPE_CHECKING:
    from app.imports.reading import Table

# How R, pandas, spreadsheets, databases and scripts write a missing value. Na and Nan are names.
MISSING = ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N", "None", "undefined"]
MISSING += ["(not set)"]
IS_MISSING = "IN ('" + "', '".join(MISSING) + "')"
IS_NONE_AT_ALL = "IN ('0', '0.0', '-')"  # how shops write that a row has no order, or an item no group
# As spreadsheets write a long number. Without the plus, as in 1e5 or 0E8, it is an ordinary id.
ROUNDED = r"-?[0-9]([.,][0-9]+)?[eE]\+[0-9]{2,3}"
OBJECT = r"""(\{\s*["'][^"']*["']\s*:.*\}|\[\s*[{"'].*\]|\{\}|\[\]|\[object Object\])"""
WAS_ROUNDED = (
    "looks rounded by a spreadsheet, which can make different ids the same; "
    "export the column again as text, or give --keep-rounded-ids"
)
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

# Spreadsheets write these in the language of their menus.
_TRUE = "true yes wahr ja vrai oui verdadero sí vero waar verdadeiro sim prawda sant sand tosi истина"
_FALSE = "false no falsch nein faux non falso onwaar nee não fałsz falskt falsk usann epätosi ложь"
TRUTH_WORDS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
TRUTH_LETTERS = {"y": True, "t": True, "j": True, "n": False, "f": False}
TRUTH_DIGITS = {"1": True, "1.0": True, "0": False, "0.0": False}
STOCK_WORDS = dict.fromkeys(("instock", "available", "limitedavailability"), True)
STOCK_WORDS |= dict.fromkeys(("outofstock", "notinstock", "soldout", "unavailable", "notavailable"), False)
STOCK_WORDS |= dict.fromkeys(("preorder", "backorder", "onbackorder", "discontinued"), False)
_TRUTH = TRUTH_WORDS | TRUTH_LETTERS | TRUTH_DIGITS | STOCK_WORDS

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_PLAIN = r"-?\d{1,15}(\.\d\d?|\.\d{4,20})?"  # it can be read in one way only, so a cast will do
_CODES = (
    "USD EUR GBP JPY CNY INR CAD AUD NZD CHF SEK NOK DKK ISK PLN CZK HUF RON BGN UAH RUB TRY ILS AED SAR "
    "EGP ZAR NGN KES BRL MXN ARS CLP COP PEN KRW HKD TWD SGD MYR THB IDR PHP VND PKR BDT"
)
_CURRENCY = rf"(?:US|CA?|AU?|NZ|HK|R)?\$|[€£¥₹₩₽₺₪₫฿₴円元]|kr\.?|zł|Kč|{_CODES.replace(' ', '|')}"
_AMOUNT = re.compile(
    rf"(?P<sign>[-+\u2212])?(?:(?P<before>{_CURRENCY})\s?(?P<late_sign>-)?)?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'\u2019 \u00a0\u202f]*[0-9])?)(?P<power>[eE][-+]?[0-9]{1,3})?"
    rf"(?:\s?(?P<after>{_CURRENCY}))?"
)
_SAME = {"€": "EUR", "£": "GBP", "₹": "INR", "US$": "USD", "R$": "BRL", "zł": "PLN", "Kč": "CZK", "kr.": "kr"}
_SHARED_SIGNS = {"$": "USD CAD AUD NZD MXN SGD HKD", "¥": "JPY CNY", "kr": "SEK NOK DKK ISK"}
_WRITTEN_WITH_POINT = {"$", "USD", "GBP", "¥", "JPY", "CNY", "INR"}
_GAP = re.compile("['\u2019 \u00a0\u202f]")
# The last form is India's: 1,29,999.
_WITH_POINT = re.compile(r"(\d*|[1-9]\d{0,2}((,\d{3})+|( \d{3})+)|[1-9]\d?(,\d\d)+,\d{3})(\.\d+)?")
_SWAP = str.maketrans(".,", ",.")
EITHER_MARK = "may have a decimal mark or a thousands separator; give --decimal point or comma"

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = re.compile(
    rf"(?i)(\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?([-/.]) ?\d\d?\3 ?(19|20)\d\d|\d\d?/\d\d?/\d\d"
    rf"|(\w{{3}},? )?(\d\d?[- ]{_MONTH}[- ]|{_MONTH} \d\d?,? )\d\d(\d\d)?)(,?[ T]\d\d?:\d\d.{{0,40}})?"
)
_NO_TIME = r"('', 'null', '\n', 'na', 'n/a', 'nan', 'nat', 'none')"
IS_A_TIME = "BETWEEN epoch_us(DATE '0001-01-01') AND epoch_us(TIMESTAMP '9999-12-31 23:59:59.999999')"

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


def id_rules(table: "Table") -> dict[str, str]:
    """Conditions on a column `id` that refuse it, each with its reason."""
    rules = {rule: f"is refused, as {id_problem(example)}" for rule, example in _ID_RULES.items()}
    rounded = {f"regexp_full_match(id, '{ROUNDED}')": WAS_ROUNDED}
    return rules if table.options.keep_rounded_ids else rules | rounded


def check_ids(table: "Table", field: str, column: str = "") -> int:
    """Reject the rows with a bad id in this column of `parsed`, and count the distinct ids.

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
    return int(table.one("SELECT count(id) FROM ids")[0])


def truth_key(text: str) -> str:
    return re.sub(r"^https?://schema\.org/|[\s_]|(?<=\w)-", "", text.casefold())


def read_boolean(text: str) -> bool | None:
    return _TRUTH.get(truth_key(text))


def is_number(text: str) -> bool:
    return len(text) < 40 and _NUMBER.fullmatch(text) is not None


class Amount(NamedTuple):
    readings: dict[str, float]  # its value if a `point` marks the decimals, or a `comma`, where it has one
    currencies: set[str]
    is_code: bool  # as a number it would lose zeros or digits, or it is as long as a barcode


def read_amount(text: str) -> Amount | None:
    """A number as shops write it: with a currency, a decimal comma or groups of thousands."""
    match = _AMOUNT.fullmatch(text) if len(text) < 400 else None
    if match is None or (match["sign"] and match["late_sign"]):
        return None
    digits, power = _GAP.sub(" ", match["digits"]), match["power"] or ""
    sign = "-" if match["late_sign"] or match["sign"] not in (None, "+") else ""
    readings = {
        mark: float(sign + re.sub("[, ]", "", each) + power) + 0.0
        for mark, each in (("point", digits), ("comma", digits.translate(_SWAP)))
        if _WITH_POINT.fullmatch(each)
    }
    currencies = _distinct({_SAME.get(each, each) for each in match.group("before", "after") if each})
    if (size := min(map(abs, readings.values()), default=1e309)) == 1e309 or len(currencies) > 1:
        return None
    is_code = bool(re.match(r"0\d", digits)) or power[1:].isdigit() or size >= (1e15 if currencies else 1e11)
    return Amount(readings, currencies, is_code)


def _distinct(currencies: set[str]) -> set[str]:
    """Without a sign such as $ where a code that it may stand for is there too."""
    return {each for each in currencies if currencies.isdisjoint(_SHARED_SIGNS.get(each, "").split())}


@dataclass
class Numbers:
    """What the numbers of a column show about how they are written. Each text here is an example."""

    marks: dict[str, str] = field(default_factory=dict)  # a decimal mark, and a number that needs it
    ambiguous: str = ""
    code: str = ""
    currencies: set[str] = field(default_factory=set)

    def add(self, text: str) -> bool:
        """Whether it is a number."""
        if (amount := read_amount(text)) is None:
            return False
        self.currencies = _distinct(self.currencies | amount.currencies)
        self.code = text if amount.is_code else self.code
        if len(amount.readings) == 1:
            self.marks.setdefault(min(amount.readings), text)
        elif len({*amount.readings.values()}) > 1 and "," not in self.ambiguous:
            self.ambiguous = text
        return True

    def mark(self, table: "Table") -> str | None:
        """The decimal mark: as given, or as the column shows, or as the file's other columns do."""
        shown = [table.options.decimal] if table.options.decimal else list(self.marks)
        if not shown and not self.currencies & _WRITTEN_WITH_POINT and len(table.marks) == 1:
            shown = list(table.marks)
        if shown:
            return shown[0] if len(shown) == 1 else None
        # Semicolons separate where the comma marks decimals.
        is_doubtful = "," in self.ambiguous or self.currencies or table.source.format.endswith("semicolons")
        return None if is_doubtful and not self.currencies & _WRITTEN_WITH_POINT else "point"


def shown_marks(columns: Iterable[list[str]]) -> dict[str, str]:
    """The decimal marks of the columns that hold only numbers."""
    marks: dict[str, str] = {}
    for cells in columns:
        numbers = Numbers()
        if all(numbers.add(text) for text in dict.fromkeys(cells) if text and text not in MISSING):
            marks |= numbers.marks
    return marks


def read_number(text: str, mark: str | None) -> float | None:
    """The mark counts only where the text can be read in two ways."""
    readings = amount.readings if (amount := read_amount(text)) else {}
    return min(readings.values()) if len({*readings.values()}) == 1 else readings.get(mark or "")


def number_sql(table: "Table", cell: str, words: dict[str, float] | None = None) -> str:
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
    if (mark := numbers.mark(table)) is None and numbers.ambiguous:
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


def time_sql(table: "Table", cell: str = '"timestamp"') -> tuple[str, str]:
    """SQL for a row's time in microseconds since 1970, and for whether its cell is meant to hold one."""
    if "timestamp" not in table.layout.columns:
        return "NULL::BIGINT", "false"
    unit, has_time = table.options.time_unit, f"coalesce(lower({cell}) NOT IN {_NO_TIME}, false)"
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


def check_times(table: "Table") -> None:
    if table.such_rows(is_bad := f"has_time AND (time {IS_A_TIME}) IS NOT TRUE"):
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


def date_order(table: "Table", cells: list[str]) -> str:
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
