"""Training, with its progress and its summary."""

import time

from app.cli.terminal import note, progress_bars, say
from app.core.database import Database
from app.evaluation.lists import describe_lists
from app.imports.staging import count_begun_imports
from app.training.schedule import pause_notice
from app.training.service import choose_options, train_and_store
from models.data.options import ModelName
from models.version.record import Record

_MOST_TYPES_SHOWN = 10


def train(database: Database, model: ModelName | None = None, seed: int = 0) -> None:
    options = choose_options(database, model, seed)
    imports = count_begun_imports(database)
    started = time.monotonic()
    with progress_bars() as report:
        stored = train_and_store(database, options, lambda done: report("Training", done))
    record = stored.record
    counts = {"ratings": record["ratings"], "events": record.get("events")}
    data = " and ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    trained = f"Trained {record['model']}" if record["ratings"] else "Trained"
    say(
        f"{trained} on {data} of {record['items']:,} items "
        f"by {record['users']:,} users in {time.monotonic() - started:.1f} s."
    )
    if record["ratings"]:
        _describe_scores(record)
    for line in describe_lists(record["metrics"]):
        say(line)
    if len(types := record.get("event_types", [])) > 1:
        worths = ", ".join(f"{each['type']} {each['worth']:.2f}" for each in types[:_MOST_TYPES_SHOWN])
        say(f"What each type of event is worth, where 1 is usual: {worths}.")
    say(f"Version {stored.version} is active.")
    if count_begun_imports(database) != imports:
        note("An import began during the training, so the model may lack some of its rows. Train again.")
    with database.read() as connection:
        if notice := pause_notice(connection):
            note(notice)


def _describe_scores(record: Record) -> None:
    if compared := record.get("compared"):
        say("Compared by held-out RMSE; the first was kept:")
        for row in compared:
            say(f"  {row['rmse']:.4f}  {row['name']}")
    metrics = record["metrics"]
    if "rmse" not in metrics:
        say("There are too few ratings to hold out users, so predictions were not scored.")
        return
    say(f"Predicted ratings, on {metrics['held_out_users']:,} held-out users:")
    say(f"  RMSE      {metrics['rmse']:.4f}  (bias baseline {metrics['bias_rmse']:.4f}; lower is better)")
    say(f"  MAE       {metrics['mae']:.4f}")
    say(f"  Log loss  {metrics['log_loss']:.4f}")
