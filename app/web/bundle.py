"""Joins a module and all that it imports into one script, so that a site's page needs one request.

It runs at start-up, so the files in `static/` need no build step. It knows only the forms that they use,
and refuses any other.
"""

import json
import re
from pathlib import Path

_IMPORT = re.compile(
    r'^import (\{ \w+(?:, \w+)* \}|\w+) from "(\.[^"]+)"(?: with \{ type: "css" \})?;$', re.MULTILINE
)
_EXPORT = re.compile(r"^export ((?:async function|function|class|const) (\w+))", re.MULTILINE)
_UNKNOWN = re.compile(r"^(?:import|export)\b.*|\bimport\.meta\b", re.MULTILINE)


def bundle(entry: Path) -> str:
    """The script runs as a classic one or as a module, and adds no global name."""
    names: dict[Path, str] = {}
    parts: list[str] = []

    def add(path: Path) -> str:
        if path not in names:
            source = path.read_text(encoding="utf-8")
            body = _sheet(source) if path.suffix == ".css" else module(path, source)
            names[path] = f"module{len(names)}"
            parts.append(f"const {names[path]} = (() => {{\n{body}\n}})();\n")
        return names[path]

    def module(path: Path, source: str) -> str:
        source = _IMPORT.sub(
            lambda found: f"const {found[1]} = {add((path.parent / found[2]).resolve())};", source
        )
        exported = [name for _, name in _EXPORT.findall(source)]
        source = _EXPORT.sub(r"\1", source)
        if unknown := _UNKNOWN.search(source):
            raise ValueError(f"{path.name} cannot be bundled, because of: {unknown[0]}")
        return f"{source}return {{ {', '.join(exported)} }};"

    add(entry.resolve())
    return f'(() => {{\n"use strict";\n{"".join(parts)}}})();\n'


def _sheet(css: str) -> str:
    """A constructed sheet needs nothing from a site's `style-src`."""
    return f"const sheet = new CSSStyleSheet();\nsheet.replaceSync({json.dumps(css)});\nreturn sheet;"
