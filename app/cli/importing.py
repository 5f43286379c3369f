"""The flags of `foretaste import`. Those that say how to read a file serve `evaluate` too."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

if TYPE_CHECKING:
    from app.imports.options import ImportOptions
    from app.imports.summary import KindName

import_cli = typer.Typer(help="Load a file into the database.", rich_markup_mode=None)

File = Annotated[
    Path, typer.Argument(metavar="FILE", help="CSV or its kin, JSON, XML, Parquet or xlsx; gzipped or not.")
]
Columns = Annotated[
    str | None,
    Option(metavar="LIST", help="In the file's order, as item,user,-,rating, or as user=NAME,rating=NUMBER."),
]
EventColumns = Annotated[
    str | None,
    Option(metavar="LIST", help="In the file's order, as user,-,item,type, or as user=NAME,value=-."),
]
EventType = Annotated[
    str | None, Option("--type", metavar="NAME", help="The type of rows that have none. Default: view.")
]
Separator = Annotated[
    str | None, Option(metavar="S", help="comma, semicolon, tab, pipe, space, or such as ::.")
]
Encoding = Annotated[str, Option(metavar="NAME", help="Such as cp1252, latin-1 or utf-16.")]
Header = Annotated[
    bool | None,
    Option("--header/--no-header", help="Whether the first row names the columns.", show_default=False),
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="A workbook's sheet. Default: the first.")]
DateOrder = Annotated[Literal["day-first", "month-first"] | None, Option(help="How to read 01/02/2025.")]
TimeUnit = Annotated[Literal["s", "ms", "us", "ns"] | None, Option(help="Of times that are numbers.")]
NotRated = Annotated[
    list[str] | None, Option(metavar="VALUE", help="Leave out rows with this rating. Repeatable.")
]
RatingWords = Annotated[
    str | None, Option(metavar="LIST", help="Ratings that are words, such as like=1,dislike=0.")
]
KeepRoundedIds = Annotated[
    bool, Option("--keep-rounded-ids", help="Take ids such as 9.78031E+12 as they are written.")
]
Format = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="A platform's recipe (see `foretaste recipe`), your own, or none."),
]
Set = Annotated[list[str] | None, Option("--set", metavar="FIELD=VALUE", help="For all rows, as user=ann.")]
Decimal = Annotated[Literal["point", "comma"] | None, Option(help="What marks decimals, as in 1,200.")]
SkipBadRows = Annotated[bool, Option("--skip-bad-rows", help="Leave bad rows out instead of stopping.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the summary and store nothing.")]


@import_cli.command()
def ratings(
    context: typer.Context,
    file: File,
    scale: Annotated[
        str | None,
        Option(metavar="MIN:MAX:STEP", help="Set the scale; MIN:MAX is a slider. Inferred if none is set."),
    ] = None,
    columns: Columns = None,
    format: Format = None,
    set: Set = None,
    decimal: Decimal = None,
    separator: Separator = None,
    encoding: Encoding = "utf-8",
    header: Header = None,
    sheet: Sheet = None,
    date_order: DateOrder = None,
    time_unit: TimeUnit = None,
    not_rated: NotRated = None,
    rating_words: RatingWords = None,
    keep_rounded_ids: KeepRoundedIds = False,
    skip_bad_rows: SkipBadRows = False,
    dry_run: DryRun = False,
) -> None:
    """Load a user, an item, a rating and perhaps a time from each row."""
    _import("ratings", file, context)


@import_cli.command()
def events(
    context: typer.Context,
    file: File,
    type: EventType = None,
    columns: EventColumns = None,
    format: Format = None,
    set: Set = None,
    decimal: Decimal = None,
    separator: Separator = None,
    encoding: Encoding = "utf-8",
    header: Header = None,
    sheet: Sheet = None,
    date_order: DateOrder = None,
    time_unit: TimeUnit = None,
    keep_rounded_ids: KeepRoundedIds = False,
    skip_bad_rows: SkipBadRows = False,
    dry_run: DryRun = False,
) -> None:
    """Load a user, an item and perhaps a type, a time and a value from each row."""
    _import("events", file, context)


@import_cli.command()
def items(
    context: typer.Context,
    file: File,
    columns: Annotated[
        str | None,
        Option(metavar="LIST", help="In the file's order, as item,-,title, or as item=NAME,title=NUMBER."),
    ] = None,
    attributes: Annotated[
        str | None, Option(metavar="all|LIST", help="Further columns to keep, such as price,stock.")
    ] = None,
    attribute_types: Annotated[
        str | None, Option(metavar="LIST", help="Such as stock=number,added=time; or boolean, list or text.")
    ] = None,
    date_order: DateOrder = None,
    mirror: Annotated[
        bool, Option("--mirror", help="Hide the items that the source once brought and this file lacks.")
    ] = False,
    source: Annotated[
        str | None, Option(metavar="NAME", help="By default, all files are one source.")
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Mirror the file even if it is empty, cut off or much smaller.")
    ] = False,
    restore_deleted: Annotated[
        bool, Option("--restore-deleted", help="Bring back the deleted items that the file has.")
    ] = False,
    format: Format = None,
    set: Set = None,
    decimal: Decimal = None,
    separator: Separator = None,
    encoding: Encoding = "utf-8",
    header: Header = None,
    sheet: Sheet = None,
    keep_rounded_ids: KeepRoundedIds = False,
    skip_bad_rows: SkipBadRows = False,
    dry_run: DryRun = False,
) -> None:
    """Load items with any of title, subtitle, url, image_url, categories, hidden and description."""
    _import("items", file, context)


@import_cli.command()
def users(
    context: typer.Context,
    file: File,
    columns: Annotated[
        str | None, Option(metavar="user=NAME", help="The column that holds the user.")
    ] = None,
    attributes: Annotated[
        str | None, Option(metavar="LIST", help="The columns to keep, such as country,age. Default: all.")
    ] = None,
    attribute_types: Annotated[
        str | None, Option(metavar="LIST", help="Such as age=number,tags=list; or boolean, time or text.")
    ] = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    separator: Separator = None,
    encoding: Encoding = "utf-8",
    header: Header = None,
    sheet: Sheet = None,
    keep_rounded_ids: KeepRoundedIds = False,
    skip_bad_rows: SkipBadRows = False,
    dry_run: DryRun = False,
) -> None:
    """Load a user from each row, with a trait for each further column."""
    _import("users", file, context)


def _import(kind: "KindName", file: Path, context: typer.Context) -> None:
    from app.cli import data, startup

    options = import_options(context)
    with startup.open_database(startup.load_settings()) as database:
        data.import_file(database, kind, file, options)


def import_options(context: typer.Context) -> "ImportOptions":
    """Build the import's options from the command's flags of the same names."""
    from pydantic import ValidationError

    from app.cli.startup import bad_flag
    from app.core.errors import BadInput
    from app.imports.options import ImportOptions
    from app.imports.recipes import NAMES

    flags = {name: context.params.get(name) for name in ImportOptions.model_fields}
    if (name := flags["format"]) and name.lower() in (*NAMES, "none"):
        flags["format"] = name.lower()
    elif name and Path(name).is_file():
        flags |= {"format": None, "recipe": Path(name).read_text(encoding="utf-8-sig")}
    elif name:
        raise BadInput(
            f"--format takes {', '.join(NAMES)}, none, or the file of a recipe. There is no file {name!r}."
        )
    try:
        return ImportOptions.model_validate(
            {name: value for name, value in flags.items() if value is not None}
        )
    except ValidationError as error:
        raise bad_flag(error, recipe="format") from None
