"""Whether sessions are merged into accounts. A site without sign-in has none, so a warning needs a sign."""

import re
from collections import Counter
from collections.abc import Collection

import sqlalchemy as sa

from app.checks.samples import Samples
from app.checks.schemas import Finding
from app.checks.wording import latest, part
from app.events.tables import events, user_merges
from models.data.profile import DAY

_DAYS = 30
_FEWEST_USERS, _MOST_BUYERS, _HISTORY = 20, 100, 50
_FEW = 0.1
_SESSION = re.compile(r"sess|anon|guest", re.IGNORECASE)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_PREFIX = re.compile(r"[A-Za-z]+[-_:]")
_REMEDY = (
    "When someone signs in or checks out, call POST /v1/user-merges with the session as `from` and the "
    "account as `into`. Until then, what they browsed is lost to their account's lists and to reports."
)


def check_sessions(samples: Samples) -> Finding:
    used = samples.connection.scalar(sa.select(sa.func.max(user_merges.c.used_at)))
    if used and used > samples.now - _DAYS * DAY:
        return Finding("ok", f"A merged session was in use within the last {_DAYS} days.")
    if not samples.sent:
        return Finding(
            "ok", "No event that was looked at came through the API, so there is no session to merge."
        )
    never = f"No session was merged in the last {_DAYS} days."
    looked_at = f"{latest(len(samples.sent), 'event')} sent through the API"
    if sign := _sign_of_accounts(samples):
        return Finding("warning", f"{never} Yet in {looked_at}, {sign}.", _REMEDY)
    return Finding("ok", f"{never} Nothing in {looked_at} shows that people have two ids.")


def _sign_of_accounts(samples: Samples) -> str | None:
    """Not even an id's prefix is told, since it may be most of the id."""
    users = dict.fromkeys(each.user for each in samples.sent)
    sessions = sum(bool(_SESSION.match(each)) for each in users)
    if min(sessions, len(users) - sessions) >= _FEWEST_USERS:
        return f"{sessions:,} ids are named like sessions and {len(users) - sessions:,} are not"
    purchases = samples.known_types.declared
    buyers = dict.fromkeys(each.user for each in samples.sent if each.type in purchases)
    browsing = samples.known_types.interests - purchases
    browsers = {each.user for each in samples.sent if each.type in browsing} - buyers.keys()
    if min(len(buyers), len(browsers)) < _FEWEST_USERS:
        return None
    [(form, count)] = Counter(map(_form_of, browsers)).most_common(1)
    if 2 * count > len(browsers) and form not in map(_form_of, buyers):
        return f"the {len(buyers):,} buyers have another form of id than most of those who only browse"
    some = list(buyers)[:_MOST_BUYERS]
    strangers = sum(not _has_browsed(samples.connection, each, browsing) for each in some)
    if strangers >= (1 - _FEW) * len(some):
        return (
            f"{part(strangers, len(some))} of the latest {len(some)} buyers did not browse under their own id"
        )
    return None


def _form_of(user: str) -> str:
    forms = {"number": user.isdecimal(), "e-mail": "@" in user, "uuid": _UUID.fullmatch(user)}
    prefix = _PREFIX.match(user)
    return next((form for form, holds in forms.items() if holds), prefix[0] if prefix else "other")


def _has_browsed(connection: sa.Connection, user: str, types: Collection[str]) -> bool:
    # In the whole order of the users' index, so that the planner does not take that of times.
    order = (column.desc() for column in events.c["timestamp", "item_id", "type"])
    query = sa.select(events.c.type).where(events.c.user_id == user).order_by(*order).limit(_HISTORY)
    return any(each in types for each in connection.scalars(query).all())
