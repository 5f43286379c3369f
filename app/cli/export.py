"""`foretaste export` and its flags."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.terminal import progress_bars, say

export_cli = typer.Typer(help="Write what the database holds to a file.", rich_markup_mode=None)

File = Annotated[Path, typer.Argument(metavar="FILE", help="Named *.csv, *.csv.gz or *.parquet.")]
Users = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Only these: an id on each line, or CSV with a column user."),
]


@export_cli.command("ratings")
def export_ratings(file: File) -> None:
    """Write the columns user, item, rating and timestamp."""
    _export("ratings", file)


@export_cli.command("events")
def export_events(file: File) -> None:
    """Write the columns user, item, type, timestamp, value, id and recommendation, and any order."""
    _export("events", file)


@export_cli.command("items")
def export_items(file: File) -> None:
    """Write the catalogue, with its hidden and deleted items."""
    _export("items", file)


@export_cli.command("users")
def export_users(file: File) -> None:
    """Write the column user, and one for each trait."""
    from app.cli import startup
    from app.exports import users
    from app.placements.wording import counted

    with startup.open_database(startup.load_settings()) as database, progress_bars() as report:
        count = users.export_users(database, file, lambda done: report("Exporting", done))
    say(f"Wrote the traits of {counted(count, 'user')} to {file}.")


@export_cli.command("recommendations")
def export_recommendations(
    file: File,
    n: Annotated[
        int | None,
        typer.Option(
            "--n", metavar="N", min=1, max=1_000, help="Items for each user. Default: 10, or the placement's."
        ),
    ] = None,
    users: Users = None,
    placement: Annotated[
        str | None, typer.Option(metavar="NAME", help="Use its filters, rules and variants.")
    ] = None,
    at: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="The moment that they are for, such as 2025-01-31T09:30:00Z."),
    ] = None,
    record: Annotated[
        bool, typer.Option("--record", help="Count the lists as shown, for the placement's rotation.")
    ] = False,
) -> None:
    """Write each stored user's list."""
    from app.catalog.times import read_time
    from app.cli import startup
    from app.core.errors import BadInput
    from app.exports import recommendations
    from app.exports.user_list import read_users

    if (moment := None if at is None else read_time(at)) is None and at is not None:
        raise BadInput(f"--at takes a time such as 2025-01-31 or 2025-01-31T09:30:00Z, not {at[:40]!r}.")
    chosen = None if users is None else read_users(users)
    with startup.open_database(startup.load_settings()) as database, progress_bars() as report:
        exported = recommendations.export_recommendations(
            database,
            file,
            n,
            chosen,
            lambda done: report("Exporting", done),
            placement,
            moment,
            record=record,
        )
    whose = f"{exported.users:,} user{'s' * (exported.users != 1)}"
    say(f"Wrote {exported.rows:,} recommendations for {whose} to {file}.")
    if exported.model_version is None:
        say("There is no model yet, so the lists are not personal. Run `foretaste train` first.")
    if exported.unknown_users:
        say(f"Users of whom nothing is stored, who got a new user's list: {exported.unknown_users:,}.")


@export_cli.command("audience")
def export_audience(
    file: File,
    items: Annotated[str, typer.Option(metavar="A,B", help="Their ids. Quote one that has a comma.")],
    n: Annotated[int, typer.Option("--n", metavar="N", help="How many users.")] = 200,
    users: Users = None,
    exclude_events: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="The types by which a user has had an item. Default: all."),
    ] = None,
) -> None:
    """Write the users who most want these items, and have had none of them."""
    from pydantic import ValidationError

    from app.audiences.schemas import AudienceRequest
    from app.cli import startup
    from app.exports import audience
    from app.exports.user_list import read_users
    from app.imports.options import split_option
    from app.placements.wording import counted

    ids, types = ([each for each in split_option(text) if each] for text in (items, exclude_events))
    try:
        request = AudienceRequest(items=ids, n=n, exclude_events=None if exclude_events is None else types)
    except ValidationError as error:
        raise startup.bad_flag(error) from None
    chosen = None if users is None else read_users(users)
    with startup.open_database(startup.load_settings()) as database, progress_bars() as report:
        found = audience.export_audience(
            database, file, request, chosen, lambda done: report("Ranking", done)
        )
    say(f"Wrote the keenest {len(found.members):,} of {counted(found.considered, 'user')} to {file}.")
    if found.unknown:
        say(f"Users of whom nothing is stored, who were left out: {found.unknown:,}.")


@export_cli.command("experiment")
def export_experiment(
    file: File,
    placement: Annotated[str, typer.Option(metavar="NAME", help="The placement whose users to write.")],
    comparison: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=2**31 - 1, help="As in the report. Default: the running one."),
    ] = None,
    goal: Annotated[
        str | None, typer.Option(metavar="TYPE", help="The type of event. Default: the comparison's goal.")
    ] = None,
) -> None:
    """Write each user's variant, first list, and count and value of the goal."""
    from app.cli import startup
    from app.exports import experiment
    from app.placements.wording import counted

    with startup.open_database(startup.load_settings()) as database, progress_bars() as report:
        exported = experiment.export_experiment(
            database, file, placement, comparison, goal, lambda done: report("Exporting", done)
        )
    whom = f"{counted(exported.rows, 'user')} of comparison {exported.comparison}"
    say(f"Wrote {whom}, with the goal {exported.goal!r}, to {file}.")
    if exported.expired:
        say(
            f"Users who are only in the report's totals, since their rows have expired: {exported.expired:,}."
        )


def _export(kind: str, path: Path) -> None:
    from app.cli import startup
    from app.exports.service import export

    with startup.open_database(startup.load_settings()) as database, progress_bars() as report:
        exported = export(database, kind, path, lambda done: report("Exporting", done))
    say(f"Wrote {exported.rows:,} {kind} to {path}.")
    if kind == "ratings" and exported.scale and not path.name.lower().endswith(".parquet"):
        say(f"To keep the scale, import them with --scale={exported.scale}")
