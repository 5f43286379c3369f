"""Running all the checks, in the order in which an owner would mend things."""

import sqlalchemy as sa

from app.checks.arrivals import check_arrivals
from app.checks.item_details import check_item_details
from app.checks.item_ids import check_item_ids
from app.checks.operations import check_feeds, check_worker
from app.checks.placement_rules import check_placement_rules
from app.checks.samples import Samples
from app.checks.schemas import Checks
from app.checks.served import check_clicks, check_empty_lists
from app.checks.sessions import check_sessions
from app.checks.training import check_data, check_model, check_quality


def run_checks(connection: sa.Connection) -> Checks:
    """It only reads."""
    samples = Samples(connection)
    findings = {
        "data": check_data(connection),
        "item_ids": check_item_ids(samples),
        "item_details": check_item_details(samples),
        "events_arriving": check_arrivals(samples),
        "sessions": check_sessions(samples),
        "model": check_model(connection),
        "model_quality": check_quality(connection),
        "placement_rules": check_placement_rules(samples),
        "empty_lists": check_empty_lists(samples),
        "clicks": check_clicks(samples),
        "feeds": check_feeds(connection),
        "worker": check_worker(connection),
    }
    return Checks(checks=[finding.named(name) for name, finding in findings.items()])
