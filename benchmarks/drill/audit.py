"""What the clients were told, held against the database and against each version's own answers."""

import json
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from harness import API_KEY

from app.core.settings import Settings
from app.main import create_app
from drill.databases import Store
from drill.load import CHANGES, PROBES, Record
from drill.visits import EVENT_CHANGES, Held
from drill.waiting import Failed

with warnings.catch_warnings(action="ignore"):  # it would like another release of httpx
    from fastapi.testclient import TestClient
from threadpoolctl import threadpool_limits


def write_findings(store: Store, record: Record) -> dict[str, int]:
    """What to print, and the number of faults. A kind of change that was never made would prove nothing."""
    made, ratings = Counter(record.changes.values()), _stored_ratings(store)
    if untried := [change for change in CHANGES if not made[change]]:
        raise Failed(f"No {' or '.join(untried)} were acknowledged.")
    undone = Counter(
        change for user, change in record.changes.items() if ratings[user] != record.ratings[user]
    )
    others = len(record.unconfirmed_ratings) + len(record.unconfirmed_changes)
    return {
        f"Lost, of {record.total('written'):,} acknowledged writes": lost_writes(store, record),
        **{f"Without effect, of {made[change]:,} {change} among them": undone[change] for change in CHANGES},
        f"Partly stored, of {others:,} others": torn_writes(store, record),
    }


def event_findings(store: Store, record: Record) -> dict[str, int]:
    """The same for events. A request that was refused or cut off may have had its effect, but only whole."""
    made = Counter(visit.change for visit in record.visits)
    if untried := [change for change in EVENT_CHANGES if not made[change]]:
        raise Failed(f"No {' or '.join(untried)} were acknowledged.")
    stored: defaultdict[str, Held] = defaultdict(Counter)
    for user, item in store.sql("SELECT user_id, item_id FROM events"):
        stored[user][user, item] += 1
    owed = lost = doubled = left = torn = 0
    for visit in record.visits:
        held = stored[visit.session] + stored[visit.account]
        sure, possible = visit.allowed[0] & visit.allowed[-1], visit.allowed[0] | visit.allowed[-1]
        owed += sure.total()
        lost += (sure - held).total()
        doubled += held.total() - len(held)
        left += len(held.keys() - possible.keys())
        torn += sure <= held <= possible and held not in visit.allowed
    changes = f"{made['merges']:,} merges and {made['erasures_of_events']:,} erasures"
    return {
        f"Events lost, of {owed:,} acknowledged": lost,
        "Events doubled, though each batch was sent twice": doubled,
        f"Events left behind, by {changes}": left,
        f"Visits partly stored, of {len(record.visits):,}": torn,
    }


def lost_writes(store: Store, record: Record) -> int:
    ratings = _stored_ratings(store)
    titles = dict(store.sql("SELECT id, title FROM items"))
    answers = _grouped(store.sql("SELECT questionnaire_id, item_id, rating FROM questionnaire_answers"))
    started = {row[0] for row in store.sql("SELECT id FROM questionnaires")}
    return (
        sum(ratings[user] != given for user, given in record.ratings.items())
        + sum(titles.get(item) != title for item, title in record.items.items())
        + len(record.answers.keys() - started)
        + sum(len(given.items() - answers[each].items()) for each, given in record.answers.items())
    )


def torn_writes(store: Store, record: Record) -> int:
    """A write that was refused or cut off may be stored, but only whole."""
    ratings = _stored_ratings(store)
    new = {user: [{}, given] for user, given in record.unconfirmed_ratings.items()}
    return sum(ratings[user] not in either for user, either in (new | record.unconfirmed_changes).items())


def unended_jobs(store: Store) -> int:
    return len(store.sql("SELECT id FROM jobs WHERE status IN ('queued', 'running')"))


def own_answers(store: Store) -> dict[int, list[Any]]:
    """Each version's replies to the probes, from a new app that has held no other. This activates them."""
    answers = {}
    for (version,) in store.sql("SELECT version FROM model_versions"):
        store.sql("UPDATE state SET active_version = :version", version=version)
        app = create_app(Settings(database_url=store.url, api_key=API_KEY, log_requests=False))
        # One thread, as in a server, or sums would be rounded in another order.
        with threadpool_limits(1), TestClient(app, headers={"Authorization": f"Bearer {API_KEY}"}) as api:
            answers[version] = [api.post(path, json=body).raise_for_status().json() for path, body in PROBES]
    contents = {str(each[0]["predictions"]) for each in answers.values()}
    if len(contents) < max(2, len(answers)):
        raise Failed("The versions answer alike, so a mix would not show.")
    return answers


def mixed_replies(record: Record, answers: Mapping[int, list[Any]]) -> int:
    """Those that differ in any way from the answer of the version that they name."""
    mixed = 0
    for (probe, body), times in record.replies.items():
        reply = json.loads(body)
        version = reply["model_version"]
        if version not in answers or reply != answers[version][probe]:
            mixed += times
    return mixed


def _stored_ratings(store: Store) -> defaultdict[str, dict[str, float]]:
    return _grouped(store.sql("SELECT user_id, item_id, rating FROM ratings WHERE user_id LIKE 'c%-%'"))


def _grouped(rows: Iterable[tuple[Any, ...]]) -> defaultdict[str, dict[str, float]]:
    groups: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for owner, item, rating in rows:
        groups[owner][item] = rating
    return groups
