"""Descriptions as shops write them, made into text that can be stored. They never make a row bad."""

import html
import re

from app.catalog.schemas import MAX_DESCRIPTION_LENGTH

_IS_HTML = re.compile(r"</[a-z][a-z0-9]*>|<(br|p|img|hr)\b[^<>]*>", re.IGNORECASE)
_UNSEEN = re.compile(r"<(script|style)\b[^<]*(<(?!/?(script|style))[^<]*)*</\1>|<!--[^<>]*-->", re.IGNORECASE)
_BREAK = re.compile(r"</?(br|hr|p|div|li|tr|td|th|h[1-6])\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-z][^<>]*>", re.IGNORECASE)


def tidy_description(text: str, notes: list[str], *, is_export: bool) -> str:
    if not is_export and _IS_HTML.search(text):
        _note(notes, "Descriptions in HTML were made plain text.")
        lines = html.unescape(_TAG.sub("", _BREAK.sub("\n", _UNSEEN.sub("", text)))).splitlines()
        text = "\n".join(" ".join(line.split()) for line in lines if line.strip())
    if len(text) > MAX_DESCRIPTION_LENGTH:
        _note(notes, f"Long descriptions were cut to {MAX_DESCRIPTION_LENGTH:,} characters.")
    return text[:MAX_DESCRIPTION_LENGTH].replace("\0", "")


def _note(notes: list[str], note: str) -> None:
    if note not in notes:
        notes.append(note)
