"""The escape that keeps a spreadsheet from running a CSV file's text as a formula, and its removal."""

import re

_LEADING = r"'*[=+\-@\t\r]"
# A spreadsheet that splits at semicolons or tabs misses our quotes, so a cell may begin after any of these.
_BREAK = r"[;\t\r\n]"
# Inside a text, an apostrophe alone could be the text's own. A word joiner, which is invisible, tells ours.
_MARK = "'\u2060"
_INNER = rf'(?:{_MARK})*[ "]*[=+\-@]'

_STARTS_FORMULA = re.compile(_LEADING)
_BREAK_BEFORE_FORMULA = re.compile(f"({_BREAK})({_INNER})")


def escape_formulas(text: str) -> str:
    text = _BREAK_BEFORE_FORMULA.sub(rf"\1{_MARK}\2", text)
    return f"'{text}" if _STARTS_FORMULA.match(text) else text


def unescape_formulas(text: str) -> str:
    text = re.sub(f"({_BREAK}){_MARK}({_INNER})", r"\1\2", text)
    return text[1:] if text.startswith("'") and _STARTS_FORMULA.match(text) else text


def unescaped(cell: str) -> str:
    """SQL for a cell's text without the escape, or without the `="007"` with which others keep zeros."""
    inner = rf"regexp_replace({cell}, $$({_BREAK}){_MARK}({_INNER})$$, '\1\2', 'g')"
    return rf"""
        CASE WHEN starts_with({cell}, '="') AND regexp_full_match({cell}, '="([^"]|"")*"')
            THEN nullif(replace({cell}[3:-2], '""', '"'), '')
        WHEN contains({cell}, '''') THEN regexp_replace({inner}, $$^'({_LEADING})$$, '\1')
        ELSE {cell} END
    """
