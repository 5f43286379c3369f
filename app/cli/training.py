"""Training, with its progress and its summary."""

import time

from app.cli.terminal import note, progress_bars, say
from app.core.database import Database
from app.imports.merging import count_begun_imports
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
    if "ranker" in record:
        _describe_next_items(record)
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
        say("There are too few ratings to hold out users, so nothing was scored or compared.")
        return
    say(f"On {metrics['held_out_users']:,} held-out users:")
    say(f"  RMSE      {metrics['rmse']:.4f}  (bias baseline {metrics['bias_rmse']:.4f}; lower is better)")
    say(f"  MAE       {metrics['mae']:.4f}")
    say(f"  Log loss  {metrics['log_loss']:.4f}")
    if "ndcg" in metrics:
        baseline = metrics["most_liked_ndcg"]
        say(f"  nDCG      {metrics['ndcg']:.4f}  (most liked {baseline:.4f}; higher is better)")


def _describe_next_items(record: Record) -> None:
    metrics, types = record["metrics"], record.get("event_types", [])
    if "next_ndcg" not in metrics:
        say("Too few users have a history to test on, so lists use fixed weights and were not scored.")
        return
    say(f"On what {metrics['next_users']:,} users did next, after a cut in time (top 10; higher is better):")
    say(f"  {'':20}nDCG    Hit rate")
    for name, ndcg, hit_rate in (
        ("This version", metrics["next_ndcg"], metrics["next_hit_rate"]),
        ("Recent popularity", metrics["recent_popularity_ndcg"], metrics["recent_popularity_hit_rate"]),
        ("Own history", metrics["own_history_ndcg"], metrics["own_history_hit_rate"]),
    ):
        say(f"  {name:20}{ndcg:.4f}  {hit_rate:.4f}")
    if len(types) > 1:
        worths = ", ".join(f"{each['type']} {each['worth']:.2f}" for each in types[:_MOST_TYPES_SHOWN])
        say(f"What each type of event is worth, where 1 is usual: {worths}.")
