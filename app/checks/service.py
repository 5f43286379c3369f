"""Running all the checks."""

import sqlalchemy as sa

from app.checks import operations, training
from app.checks.schemas import Checks


def run_checks(connection: sa.Connection) -> Checks:
    findings = {
        "data": training.check_data(connection),
        "model": training.check_model(connection),
        "model_quality": training.check_quality(connection),
        "feeds": operations.check_feeds(connection),
        "worker": operations.check_worker(connection),
    }
    return Checks(checks=[finding.named(name) for name, finding in findings.items()])
