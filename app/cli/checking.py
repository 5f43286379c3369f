"""`foretaste check`, whose first line and exit status follow the convention of Nagios's plugins."""

from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from app.cli.terminal import note, say
from app.core.errors import ForetasteError

if TYPE_CHECKING:
    from app.checks.schemas import Check, Checks

check_cli = typer.Typer(rich_markup_mode=None)

_LABELS = "OK", "WARNING", "CRITICAL"  # by exit status
_UNKNOWN = 3


class _Monitored(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """A bad flag usually gives 2, which a monitor would take for a problem of the shop."""
        try:
            return super().parse_args(ctx, args)
        except typer.TyperException as error:
            raise _unknown(
                f"{error.format_message()} (See foretaste check --help.)", "--json" in args
            ) from None


@check_cli.command(cls=_Monitored)
def check(as_json: Annotated[bool, typer.Option("--json", help="Print the API's reply.")] = False) -> None:
    """Say what is wrong, and how to mend it.

    It only reads the database. Exits with 0 if all is well, 1 for a warning, 2 for a problem, and 3 if it
    could not check.
    """
    try:
        found = _run_checks()
    except ForetasteError as error:
        raise _unknown(str(error), as_json) from None
    except Exception as error:  # left alone it would give 1, which means a warning
        raise _unknown(f"{type(error).__name__}: {str(error).partition(chr(10))[0]}", as_json) from None

    from app.checks.schemas import STATUSES, worst

    status = STATUSES.index(worst(each.status for each in found.checks))
    if as_json:
        import json

        print(json.dumps(found.model_dump(mode="json"), indent=2), flush=True)
    else:
        say(f"FORETASTE {_LABELS[status]}: {_summary(found.checks)}")
        for each in sorted(found.checks, key=lambda each: -STATUSES.index(each.status)):
            _tell(each)
    raise typer.Exit(status)


def _run_checks() -> "Checks":
    """Other commands migrate the database, which would also make one."""
    from app.checks.service import run_checks
    from app.cli.startup import load_settings
    from app.core.database import ADMIN_SECONDS, Database, time_limit

    with closing(Database(load_settings().database_url)) as database, time_limit(ADMIN_SECONDS):
        if database.revision() is None:
            where = f"at {database.file}" if database.file else "in that PostgreSQL database"
            raise ForetasteError(f"There is no Foretaste store {where}. Is FORETASTE_DATABASE_URL right?")
        with database.read() as connection:
            if not database.schema.is_up_to_date(connection):
                raise ForetasteError("The database is of an earlier release. Run `foretaste migrate` first.")
            return run_checks(connection)


def _summary(checks: "list[Check]") -> str:
    from app.placements.wording import counted

    named = {
        status: [each.name for each in checks if each.status == status] for status in ("problem", "warning")
    }
    parts = [f"{counted(len(own), status)} ({', '.join(own)})" for status, own in named.items() if own]
    return f"{' and '.join(parts)} in {len(checks)} checks" if parts else f"all {len(checks)} checks pass"


def _tell(found: "Check") -> None:
    lines = [f"{found.name}: {found.detail}"]
    lines += [f"Examples: {', '.join(found.examples)}"] * bool(found.examples)
    lines += [f"Remedy: {found.remedy}"] * bool(found.remedy)
    for place, line in enumerate(lines):
        # A monitor takes what follows a bar for measurements, and an id may have one.
        say(f"{'' if place else found.status:<8} {line}".replace("|", "\\x7c"))


def _unknown(reason: str, as_json: bool) -> typer.Exit:
    """With --json, the standard output is JSON or nothing."""
    (note if as_json else say)(f"FORETASTE UNKNOWN: {' '.join(reason.split())}")
    return typer.Exit(_UNKNOWN)
