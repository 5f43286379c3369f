"""`foretaste keys`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.terminal import note, say

if TYPE_CHECKING:
    import sqlalchemy as sa

keys_cli = typer.Typer(rich_markup_mode=None, help="Make, list and remove keys.")


@contextmanager
def _writing() -> Iterator["sa.Connection"]:
    from app.cli import startup

    with startup.open_database(startup.load_settings(), wait=False) as database, database.write() as opened:
        yield opened


@keys_cli.command()
def add(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Who or what will use it.")],
    role: Annotated[
        Literal["owner", "server", "marketer", "viewer"],
        typer.Option(case_sensitive=False, help="What it may do."),
    ],
    days: Annotated[int | None, typer.Option(metavar="N", help="Let it expire after so many days.")] = None,
) -> None:
    """Make a key, and print it this once. Nothing else goes to standard output."""
    from pydantic import ValidationError

    from app.core.access.keys import KeyRequest, add_key
    from app.core.errors import BadInput, reason_of

    try:
        asked = KeyRequest(name=name, role=role, days=days)
    except ValidationError as error:
        fault = error.errors()[0]
        where = "NAME" if fault["loc"] == ("name",) else "--days"
        raise BadInput(f"{where}: {reason_of(fault)}") from None
    with _writing() as connection:
        key = add_key(connection, asked)
    until = f", until {key.expires_at:%Y-%m-%d %H:%M} UTC" if key.expires_at else ""
    note(f"Made the key {key.id} for {key.name}, with the role {key.role}{until}. It is shown only now.")
    say(key.key)


@keys_cli.command("list")
def list_all() -> None:
    """List the keys in the database, with when each was last used."""
    from app.cli import startup
    from app.core.access.keys import list_keys

    settings = startup.load_settings()
    with startup.open_database(settings, wait=False) as database, database.read() as connection:
        found = list_keys(connection)
    width = max((len(each.name) for each in found), default=0)
    for each in found:
        used = f"last used {each.last_used_at:%Y-%m-%d %H:%M} UTC" if each.last_used_at else "never used"
        ending = "expired" if each.expired else "expires"
        until = f", {ending} {each.expires_at:%Y-%m-%d %H:%M} UTC" if each.expires_at else ""
        say(f"{each.id}  {each.name:<{width}}  {each.role:<8}  {used}{until}")
    if not found:
        say("There are no keys in the database.")
    if named := [name for name, setting in settings.keys_by_name.items() if setting]:
        note(f"Further keys are in {', '.join(named)}.")


@keys_cli.command()
def remove(which: Annotated[str, typer.Argument(metavar="NAME_OR_ID")]) -> None:
    """Remove a key. Every server refuses it within two seconds."""
    from app.core.access.keys import list_keys, remove_key
    from app.core.errors import Conflict, NotFound

    with _writing() as connection:
        stored = list_keys(connection)
        found = [each for each in stored if each.id == which] or [
            each for each in stored if each.name == which
        ]
        if not found:
            raise NotFound("No key has this name or id. `foretaste keys list` shows them.")
        if len(found) > 1:
            ids = ", ".join(each.id for each in found)
            raise Conflict(f"{len(found)} keys have this name. Give the id of one: {ids}.")
        remove_key(connection, found[0].id)
    say(f"Removed the key {found[0].id} of {found[0].name}.")
