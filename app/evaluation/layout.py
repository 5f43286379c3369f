"""Tables as plain text."""

from collections.abc import Iterator


def aligned(header: list[str], body: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
    for line in (header, *body):
        yield "  ".join(map(str.ljust, line, widths)).rstrip()
