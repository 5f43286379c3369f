"""What the protocols' commands share: names, the split, and where the results go."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from app.cli import startup
from app.cli.terminal import note, progress_bars, say
from app.core.errors import BadInput
from app.evaluation import plotting, sources, text
from app.imports.options import ImportOptions
from models.data.texts import ItemText
from models.evaluation.intervals import Row
from models.evaluation.questioning import ModelProgress, QuestionPlan
from models.evaluation.splitting import Split, split_users
from models.evaluation.systems import ALL_MODELS, ALL_STRATEGIES


@dataclass(frozen=True)
class Data:
    file: Path | None
    test: Path | None
    items: Path | None
    options: ImportOptions  # how to read `file` and `test`
    train_users: int | None
    test_users: int | None
    seed: int
    texts: Mapping[str, ItemText] | None = None  # in place of `items`


@dataclass(frozen=True)
class Output:
    as_json: bool
    plot: Path | None
    split: Path | None


def model_names(listed: str) -> list[str]:
    return _names("model", listed, ALL_MODELS)


def plan(models: str, strategies: str, questions: int, seed: int, screens: int = 0) -> QuestionPlan:
    return QuestionPlan(
        model_names(models), _names("strategy", strategies, ALL_STRATEGIES), questions, seed, screens
    )


def counts(listed: str) -> list[int]:
    parts = [part.strip() for part in listed.split(",")]
    if not all(part.isdecimal() and len(part) < 10 for part in parts):
        raise BadInput(f"--given takes whole numbers from 0 up, such as 5,10,20, not {listed!r}.")
    return list(dict.fromkeys(map(int, parts)))


def varieties(listed: str) -> list[float]:
    parts = [part.strip() for part in listed.split(",")]
    if len(parts) > 20 or not all(re.fullmatch(r"0|1(\.0+)?|0?\.[0-9]+", part) for part in parts):
        raise BadInput(f"--variety takes up to 20 numbers from 0 to 1, such as 0.1,0.3, not {listed!r}.")
    return list(map(float, parts))


def texts(file: Path | None, items: Path | None, options: ImportOptions) -> dict[str, ItemText]:
    if file is not None:
        return sources.read_item_texts(items, options.encoding, note) if items else {}
    if items:
        raise BadInput("--items goes with a ratings file. Name one, or leave it out.")
    with startup.open_database(startup.load_settings()) as database:
        return sources.stored_texts(database)


def evaluate(
    data: Data,
    output: Output,
    protocol: Callable[[Split, ModelProgress], list[Row]],
    metrics: Sequence[str],
    strategies: Sequence[str] = (),
) -> None:
    if output.plot:
        plotting.check_plot(output.plot)
    split = _split(data)
    split = replace(split, test=split.test[: data.test_users])
    if output.split:
        sources.write_split(split, output.split)
    with progress_bars() as report:
        rows = protocol(split, report)
    for model in dict.fromkeys(row["model"] for row in rows):
        ran = {row.get("strategy") for row in rows if row["model"] == model}
        if missing := [name for name in strategies if name not in ran]:
            note(f"Left out, as {model} cannot ask by them: {', '.join(missing)}.")
    if output.as_json:
        print(json.dumps(rows, allow_nan=False, indent=1), flush=True)
    else:
        say(
            f"Trained on {len(split.ratings):,} ratings by {len(split.train):,} users, on the scale "
            f"{split.scale}. Tested on {len(split.test):,} others, skipping those with too few ratings."
        )
        say()
        verdicts = text.verdicts(rows) if strategies and "ndcg" in metrics else []
        for line in (*text.describe(rows, metrics), *verdicts):
            say(line)
    if output.plot:
        plotting.plot(rows, output.plot)


def _split(data: Data) -> Split:
    scale = data.options.given_scale
    if data.file is None:
        if data.test or data.items or data.options != ImportOptions():
            raise BadInput(
                "--test, --items, --scale and the flags for reading go with a ratings file. "
                "Name one, or leave them out."
            )
        with startup.open_database(startup.load_settings()) as database:
            users, scale = sources.read_database(database)
            categories = sources.stored_categories(database)
        return replace(split_users(users, scale, data.seed, data.train_users), categories=categories)
    categories = sources.read_categories(data.items, data.options.encoding, note) if data.items else {}
    if data.texts:
        categories = {item: list(own.categories) for item, own in data.texts.items() if own.categories}
    users = sources.read_file(data.file, data.options, note)
    if data.test is None:
        split = split_users(users, scale or sources.infer_scale(users), data.seed, data.train_users)
    else:
        tested = sources.read_file(data.test, data.options, note)
        split = Split(users[: data.train_users], tested, scale or sources.infer_scale([*users, *tested]))
    if data.items and not any(categories.get(item) for user in split.train for item in user.items):
        raise BadInput(
            f"{data.items} gives no category to any item that training users rated. Check its ids."
        )
    if data.texts and not any(item in data.texts for user in split.train for item in user.items):
        raise BadInput("--items describes no item that training users rated. Check its ids.")
    return replace(split, categories=categories)


def _names(kind: str, listed: str, known: Sequence[str]) -> list[str]:
    names: list[str] = []
    for name in map(str.strip, listed.split(",")):
        if name != "all" and name not in known:
            raise BadInput(f"There is no {kind} {name!r}. Choose from {', '.join(known)}, or all.")
        names += known if name == "all" else [name]
    return list(dict.fromkeys(names))
