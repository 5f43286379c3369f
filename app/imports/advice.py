"""Which of an import's options a message advises. Messages name them as the command's flags."""

import re

from app.imports.options import ImportOptions

# What stands in quotes is the file's own text, so it is passed over.
_QUOTATION_OR_FLAG = re.compile(r"(?<!\S)(?:'[^']*'|--(?:no-)?([a-z-]+))")


def advised_options(message: str) -> list[str]:
    """Return the options that a message advises, in order, by upload name such as `skip_bad_rows`."""
    names = (flag.replace("-", "_") for flag in _QUOTATION_OR_FLAG.findall(message))
    return list(dict.fromkeys(name for name in names if name in ImportOptions.model_fields))
