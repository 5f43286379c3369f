"""The flags of `foretaste evaluate`. The baselines are imported only when one of its commands runs."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from app.cli import importing
from app.cli.terminal import progress_bars, say
from models.data.options import LARGEST_SEED, ModelName, TrainingOptions

evaluate_cli = typer.Typer(
    help="Measure models and questions on users they never saw.", rich_markup_mode=None
)

File = Annotated[
    Path | None, typer.Argument(metavar="[FILE]", help="Ratings, as for an import. Default: the database.")
]
Models = Annotated[str, Option(metavar="A,B", help="Models to measure, or all.")]
Strategies = Annotated[str, Option(metavar="A,B", help="Or all. The others are compared with the first.")]
Questions = Annotated[int, Option(min=1, max=100, metavar="N", help="How many questions to ask.")]
Seed = Annotated[int, Option(min=0, max=LARGEST_SEED, metavar="N", help="Fixes the split and the models.")]
TrainUsers = Annotated[
    int | None, Option(min=1, metavar="N", help="Train on the first N users. Default: a random split.")
]
TestUsers = Annotated[int | None, Option(min=1, metavar="N", help="Test at most N users.")]
Test = Annotated[Path | None, Option(metavar="FILE", help="Test these users, their rows taken in order.")]
Items = Annotated[Path | None, Option(metavar="FILE", help="The items' categories, as for an import.")]
Described = Annotated[Path | None, Option(metavar="FILE", help="The items' titles and categories.")]
Varieties = Annotated[str, Option(metavar="X,Y", help="Values of the rule `variety` to compare with none.")]
ScaleText = Annotated[str | None, Option(metavar="MIN:MAX:STEP", help="The file's scale. Default: inferred.")]
Json = Annotated[bool, Option("--json", help="Print only a list of flat rows, unrounded.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw the curves, as .png, .svg or .pdf.")]
WriteSplit = Annotated[Path | None, Option(metavar="FOLDER", help="Write train.csv and test.csv there.")]


@evaluate_cli.command("lists")
def served_lists(
    model: Annotated[
        ModelName | None, Option(help="By default the active version's model and sizes, or else dm.")
    ] = None,
    seed: Annotated[
        int | None,
        Option(min=0, max=LARGEST_SEED, metavar="N", help="By default the active version's, or else 0."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print only one object, unrounded.")] = False,
) -> None:
    """Each kind of list on the stored data, and the quality gate's verdict. Stores nothing."""
    from app.cli import startup
    from app.evaluation import lists

    with startup.open_database(startup.load_settings()) as database, progress_bars() as report:
        found = lists.rehearse(database, model, seed, partial(report, "Training"))
    if as_json:
        print(json.dumps(lists.as_json(found), allow_nan=False, indent=1), flush=True)
        return
    for line in lists.describe(found):
        say(line)


@evaluate_cli.command("given-n")
def given_n(
    context: typer.Context,
    file: File = None,
    models: Models = f"{TrainingOptions.model},bias,pcc,most-liked",
    given: Annotated[str, Option(metavar="N,N", help="How many ratings a test user gives.")] = "5,10,20",
    seed: Seed = 0,
    train_users: TrainUsers = None,
    test_users: TestUsers = None,
    test: Test = None,
    items: Items = None,
    scale: ScaleText = None,
    columns: importing.Columns = None,
    separator: importing.Separator = None,
    encoding: importing.Encoding = "utf-8",
    header: importing.Header = None,
    sheet: importing.Sheet = None,
    date_order: importing.DateOrder = None,
    time_unit: importing.TimeUnit = None,
    not_rated: importing.NotRated = None,
    skip_bad_rows: importing.SkipBadRows = False,
    as_json: Json = False,
    plot: Plot = None,
    write_split: WriteSplit = None,
) -> None:
    """Predictions and lists from a new user's first ratings."""
    from app.cli import evaluating
    from models.evaluation import given_n as protocol

    names, counts = evaluating.model_names(models), evaluating.counts(given)
    evaluating.evaluate(
        evaluating.Data(file, test, items, importing.import_options(context), train_users, test_users, seed),
        evaluating.Output(as_json, plot, write_split),
        lambda split, report: protocol.given_n(split, names, counts, seed, report),
        protocol.METRICS,
    )


@evaluate_cli.command()
def active(
    context: typer.Context,
    file: File = None,
    models: Models = f"{TrainingOptions.model},am-gaussian",
    strategies: Strategies = "random,bayesian-plain,model-entropy,prediction-entropy",
    repeats: Annotated[int, Option(min=1, max=1_000, metavar="N", help="Trials for each user.")] = 1,
    questions: Questions = 5,
    seed: Seed = 0,
    train_users: TrainUsers = None,
    test_users: TestUsers = None,
    test: Test = None,
    items: Items = None,
    scale: ScaleText = None,
    columns: importing.Columns = None,
    separator: importing.Separator = None,
    encoding: importing.Encoding = "utf-8",
    header: importing.Header = None,
    sheet: importing.Sheet = None,
    date_order: importing.DateOrder = None,
    time_unit: importing.TimeUnit = None,
    not_rated: importing.NotRated = None,
    skip_bad_rows: importing.SkipBadRows = False,
    as_json: Json = False,
    plot: Plot = None,
    write_split: WriteSplit = None,
) -> None:
    """Questions about items that the user is known to have rated."""
    from app.cli import evaluating
    from models.evaluation import questioning

    plan = evaluating.plan(models, strategies, questions, seed)
    evaluating.evaluate(
        evaluating.Data(file, test, items, importing.import_options(context), train_users, test_users, seed),
        evaluating.Output(as_json, plot, write_split),
        lambda split, report: questioning.active(split, plan, repeats, report),
        questioning.ACTIVE_METRICS,
        plan.strategies,
    )


@evaluate_cli.command()
def interview(
    context: typer.Context,
    file: File = None,
    models: Models = TrainingOptions.model,
    strategies: Strategies = "popular,bayesian,random",
    questions: Questions = 10,
    screens: Annotated[
        int | None,
        Option(min=0, max=10, metavar="N", help="Screens of 12 covers. Default: 3, or 0 with --json."),
    ] = None,
    seed: Seed = 0,
    train_users: TrainUsers = None,
    test_users: TestUsers = None,
    test: Test = None,
    items: Items = None,
    scale: ScaleText = None,
    columns: importing.Columns = None,
    separator: importing.Separator = None,
    encoding: importing.Encoding = "utf-8",
    header: importing.Header = None,
    sheet: importing.Sheet = None,
    date_order: importing.DateOrder = None,
    time_unit: importing.TimeUnit = None,
    not_rated: importing.NotRated = None,
    skip_bad_rows: importing.SkipBadRows = False,
    as_json: Json = False,
    plot: Plot = None,
    write_split: WriteSplit = None,
) -> None:
    """Questions from the catalogue, where "don't know" spends one, beside screens of covers."""
    from app.cli import evaluating
    from models.evaluation import questioning

    screens = (0 if as_json else 3) if screens is None else screens
    plan = evaluating.plan(models, strategies, questions, seed, screens)
    evaluating.evaluate(
        evaluating.Data(file, test, items, importing.import_options(context), train_users, test_users, seed),
        evaluating.Output(as_json, plot, write_split),
        lambda split, report: questioning.interview(split, plan, report),
        questioning.INTERVIEW_METRICS,
        plan.strategies,
    )


@evaluate_cli.command("variety")
def compare_varieties(
    context: typer.Context,
    file: File = None,
    variety: Varieties = "0.1,0.3,0.6,1",
    given: Annotated[int, Option(min=0, metavar="N", help="How many ratings a test user gives.")] = 10,
    seed: Seed = 0,
    train_users: TrainUsers = None,
    test_users: TestUsers = None,
    test: Test = None,
    items: Described = None,
    scale: ScaleText = None,
    columns: importing.Columns = None,
    separator: importing.Separator = None,
    encoding: importing.Encoding = "utf-8",
    header: importing.Header = None,
    sheet: importing.Sheet = None,
    date_order: importing.DateOrder = None,
    time_unit: importing.TimeUnit = None,
    not_rated: importing.NotRated = None,
    skip_bad_rows: importing.SkipBadRows = False,
    as_json: Json = False,
) -> None:
    """What variety costs in nDCG, and gains in the share of items that get listed."""
    from app.cli import evaluating
    from models.evaluation import given_n as protocol

    values, options = evaluating.varieties(variety), importing.import_options(context)
    texts = evaluating.texts(file, items, options)
    evaluating.evaluate(
        evaluating.Data(file, test, None, options, train_users, test_users, seed, texts),
        evaluating.Output(as_json, None, None),
        lambda split, report: protocol.compare_varieties(
            split, texts, values, given, seed, partial(report, "Evaluating")
        ),
        protocol.VARIETY_METRICS,
    )


@evaluate_cli.command("next")
def next_items(
    context: typer.Context,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Events, as for an import. Default: the database.")
    ] = None,
    repeats: Annotated[bool, Option(help="Whether an item that the user already had counts.")] = True,
    test_users: Annotated[int, Option(min=1, metavar="N", help="Test at most N users.")] = 2_000,
    seed: Seed = 0,
    items: Described = None,
    variety: Varieties = "0",
    type: importing.EventType = None,
    columns: importing.Columns = None,
    separator: importing.Separator = None,
    encoding: importing.Encoding = "utf-8",
    header: importing.Header = None,
    sheet: importing.Sheet = None,
    date_order: importing.DateOrder = None,
    time_unit: importing.TimeUnit = None,
    skip_bad_rows: importing.SkipBadRows = False,
    as_json: Json = False,
) -> None:
    """What people did next, for a model that was trained before a cut in time.

    Each user gives up to five cases. In a file, every type but a return counts as interest.
    """
    from app.cli import evaluating, evaluating_next
    from models.evaluation.next_items import NextItemPlan

    options = importing.import_options(context)
    plan = NextItemPlan(repeats, test_users, seed, evaluating.varieties(variety))
    evaluating_next.evaluate(file, items, options, plan, as_json=as_json)
