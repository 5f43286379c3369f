"""Results go to stdout; progress, notes and errors to stderr. All of it is plain text."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def say(line: str = "") -> None:
    print(_printable(line), flush=True)


def note(line: str) -> None:
    print(_printable(line), file=sys.stderr, flush=True)


@contextmanager
def progress_bars() -> Iterator[Callable[[str, float], None]]:
    """Gives a function that takes a step's name and how far it is. Only a terminal gets the bars."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = ("{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    bars = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    steps: dict[str, TaskID] = {}

    def report(step: str, fraction: float) -> None:
        if step not in steps:
            steps[step] = bars.add_task(step, total=1)
            if console.is_interactive:
                bars.start()
        bars.update(steps[step], completed=fraction)

    try:
        yield report
    finally:
        if bars.live.is_started:
            bars.stop()


def _printable(text: str) -> str:
    """Spell out line breaks and terminal escapes, which a file or its name may hold."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
