"""The keys that this process accepts. They are kept in memory, so checking one needs no query."""

from contextlib import suppress
from dataclasses import dataclass
from threading import Event, Lock
from time import time

import sqlalchemy as sa
from starlette.types import Scope

from app.core.access.keys import api_keys
from app.core.access.roles import Role
from app.core.access.tokens import hash_token
from app.core.background import keep_doing
from app.core.changes import Author
from app.core.database import REQUEST_SECONDS, Database, time_limit
from app.core.errors import Unavailable
from app.core.settings import Settings, keys_in
from app.core.values import SECOND

POLL_SECONDS = 0.5

_CREDENTIALS = "foretaste.credentials"
_USE_SECONDS = 60  # a busy key's last use is stored only this often
_ROLES = {
    "FORETASTE_ADMIN_KEY": Role.OWNER,
    "FORETASTE_API_KEY": Role.SERVER,
    "FORETASTE_METRICS_KEY": Role.METRICS,
}


@dataclass(slots=True)
class Caller:
    """Whoever holds a key. Times are in seconds."""

    author: Author
    role: Role
    expires_at: float = float("inf")
    used_at: float = 0
    stored_use: float = 0


Credentials = tuple[str | None, Caller | None]


class Keyring:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._database = database
        self._from_settings = {
            hash_token(key): Caller(Author(name, "api"), _ROLES[name])
            for name, setting in settings.keys_by_name.items()
            for key in keys_in(setting)
        }
        self._by_digest = dict(self._from_settings)
        self._reading, self._stopping = Lock(), Event()

    @property
    def settings_with_keys(self) -> list[str]:
        return sorted({each.author.who for each in self._from_settings.values()})

    def start(self) -> None:
        self.poll()
        # Apart, so that a write that has to wait holds up no removal.
        keep_doing("read the keys", self.poll, POLL_SECONDS, self._stopping)
        keep_doing("note the use of keys", self.store_uses, POLL_SECONDS, self._stopping)

    def stop(self) -> None:
        self._stopping.set()

    def credentials(self, scope: Scope, *, anew: bool = False) -> Credentials:
        """The bearer secret, or None with no `Authorization`, and its holder if it is a valid key."""
        found: Credentials | None = scope.get(_CREDENTIALS)
        if found is None or anew:
            found = scope[_CREDENTIALS] = self._read(dict(scope["headers"]).get(b"authorization"))
        return found

    def has_expired(self, secret: str) -> bool:
        caller = self._by_digest.get(hash_token(secret))
        return caller is not None and caller.expires_at <= time()

    def refresh(self) -> None:
        """Readers take turns, so an older state never replaces a newer one."""
        with self._reading, time_limit(REQUEST_SECONDS), self._database.read() as connection:
            known = dict(self._from_settings)
            for row in connection.execute(api_keys.select()):
                caller = self._by_digest.get(row.digest)
                known[row.digest] = caller = caller or Caller(Author(row.name, "api", row.id), Role(row.role))
                caller.expires_at = (row.expires_at or float("inf")) / SECOND
                caller.stored_use = (row.last_used_at or 0) / SECOND
            self._by_digest = known

    def store_uses(self) -> None:
        due = [
            each
            for each in self._by_digest.values()
            if each.author.key_id and each.used_at > each.stored_use + _USE_SECONDS
        ]
        if not due:
            return
        with suppress(Unavailable), time_limit(REQUEST_SECONDS), self._database.write() as connection:
            for each in sorted(due, key=lambda each: str(each.author.key_id)):  # or two might deadlock
                used_at, stored = round(each.used_at * SECOND), sa.func.coalesce(api_keys.c.last_used_at, 0)
                own = api_keys.update().filter_by(id=each.author.key_id).where(stored < used_at)
                connection.execute(own.values(last_used_at=used_at))

    def poll(self) -> None:
        """While the database is away, lists are still served to the keys that were last read."""
        with suppress(Unavailable):  # the poller of the state logs an outage
            self.refresh()

    def _read(self, authorization: bytes | None) -> Credentials:
        if authorization is None:
            return None, None
        scheme, _, given = authorization.partition(b" ")
        secret = given.strip().decode("latin-1") if scheme.lower() == b"bearer" else ""
        # By digest, so the time that this takes says nothing about any key.
        caller, moment = self._by_digest.get(hash_token(secret)), time()
        if caller is None or caller.expires_at <= moment:
            return secret, None
        caller.used_at = moment
        return secret, caller


def caller_of(scope: Scope) -> Caller:
    """For a route that takes only keys."""
    caller: Caller = scope[_CREDENTIALS][1]
    return caller
