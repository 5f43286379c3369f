"""Which columns become attributes, and what their headings say about their values."""

import re
import reprlib
from collections.abc import Container

from app.catalog.attributes import CATEGORIES, MAX_ATTRIBUTES, check_name
from app.imports.formats.source import BadFile, listed
from app.imports.names import plain_name
from app.imports.options import split_option

_OF_REJECTS = {"line", "reason", "unsplit_row"}
# Each is matched against a heading's words.
_MEANINGS = {
    "code": r"\b(isbn|issn|ean|upc|gtin|asin|sku|mpn)( ?\d+)?$"
    r"|\b(id|code|barcode|zip|postcode|phone|language|lang|country)$",
    "flag": r"^(is|has|can|requires|allows?) |^(in ?stock|on sale|out of stock|sold ?out|active|enabled"
    r"|visible|published|featured|taxable|signed|discontinued|adult|new|gift card|free shipping)$",
    "lack": r"\b(out of stock|sold ?out|unavailable|discontinued)\b",
    "stock": r"^(?!.*\b(min|minimum|max|maximum|low|threshold|price|per|pack|unit)\b)"
    r".*\b(stock|instock|quantity|qty|inventory|available|on hand)\b",
    "choice": r"\b(size|option\d*)\b",
}


def heading_means(meaning: str, heading: str) -> bool:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold())
    return re.search(_MEANINGS[meaning], " ".join(words)) is not None


def attribute_columns(
    option: str | None, names: list[str] | None, taken: Container[int], notes: list[str]
) -> dict[int, str]:
    """Each attribute's column and name. `all` passes over the columns that are `taken`."""
    wanted = [part.strip() for part in split_option(option) if part.strip()]
    if not wanted:
        return {}
    if not names:
        raise _refusal("An attribute is named by its heading, and the file has no header. Give --header.")
    is_all = [name.casefold() for name in wanted] == ["all"]
    if is_all:
        own = _OF_REJECTS if _OF_REJECTS.issubset(names) else set()
        indexes = [at for at, name in enumerate(names) if name and name not in own and at not in taken]
    else:
        indexes = list(dict.fromkeys(_index_of(name, names) for name in wanted))
    found: dict[int, str] = {}
    for index in indexes:
        name = names[index]
        if problem := _name_problem(name, found.values()):
            message = f"Column {index + 1}, {reprlib.repr(name)}, cannot be an attribute: {problem}."
            if not is_all:
                raise _refusal(message)
            notes.append(message)
        else:
            found[index] = name
    if len(found) > MAX_ATTRIBUTES:
        raise _refusal(
            f"An item has at most {MAX_ATTRIBUTES} attributes, and the file would give it {len(found):,}. "
            "Name the columns to keep in --attributes."
        )
    return found


def _index_of(wanted: str, names: list[str]) -> int:
    for same in (str, str.casefold, plain_name):
        matches = [index for index, name in enumerate(names) if same(name) == same(wanted)]
        if len(matches) == 1:
            return matches[0]
    raise _refusal(
        f"--attributes: the file has no single column {reprlib.repr(wanted)}. It has {listed(names)}."
    )


def _name_problem(name: str, earlier: Container[str]) -> str | None:
    if name in earlier:
        return "an earlier column has its heading"
    if name == CATEGORIES:
        return "that is the name of a field"
    try:
        check_name(name)
    except ValueError as error:
        return str(error)
    return None


def _refusal(message: str) -> BadFile:
    return BadFile(message, flags=["attributes"])
