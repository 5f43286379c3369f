from app.events.service import EventRow
from models.data.profile import DAY

THEN = 15_000 * DAY  # in 2011


def crowd(item, people, time=THEN, kind="view"):
    return [EventRow(f"{item}-{n}", item, kind, time) for n in range(people)]
