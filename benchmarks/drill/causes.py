"""Each fault. One that misses its mark, or that nobody notices, fails the drill."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

from planted import GENRES, World, item_id

from drill.databases import Postgres, Sqlite
from drill.disk import filled
from drill.fleet import Fleet
from drill.load import VISITED, Record
from drill.sizes import Size
from drill.waiting import Failed, wait_for

_RATINGS_PER_IMPORTED_USER = 50
_UNFINISHED_IMPORTS = "SELECT 1 FROM imports WHERE status = 'merging'"


class Drill:
    def __init__(self, fleet: Fleet, disk: Path, record: Record, size: Size) -> None:
        self._fleet = fleet
        self._store = fleet.store
        self._disk = disk
        self._record = record
        self._size = size
        self._retrains = 0

    def load_data(self) -> None:
        cards = [{"item": item_id(n), "categories": [f"genre{n % GENRES}"]} for n in range(self._size.items)]
        hidden = [{"item": item, "hidden": True} for item in VISITED]
        self._fleet.call("POST", "/v1/items", json={"items": cards + hidden}).raise_for_status()
        rows = zip(*World(self._size.items).users(self._size.users), strict=True)
        text = "user,item,rating\n" + "".join(
            f"u{user},{item_id(item)},{value}\n" for user, item, value in rows
        )
        text += "".join(
            f"everything,{item_id(n)},3\n" for n in range(self._size.items)
        )  # so that none is new
        self._succeed(self._upload(text))
        self._fleet.activate(self._succeed(self._retrain()))

    def kill_server(self) -> None:
        server = self._fleet.servers[0]
        server.kill(children=False)
        self._see("cut")
        server.start()
        server.wait_until_ready()

    def restart_database(self) -> None:
        if not isinstance(self._store, Postgres):
            # SQLite has no server. It recovers its log once all who had the file open are gone.
            self._store.disconnect()
            self._fleet.servers[0].kill()
            self.kill_server()
            return
        for how in (signal.SIGINT, signal.SIGQUIT):
            self._see("written")
            self._store.stop(how)
            self._see("refused")
            self._see("stateless")
            self._store.ensure_running()

    def kill_worker_in_training(self) -> None:
        job = self._retrain()
        worker = self._fleet.worker_of(job)
        self._fleet.kill_worker(worker)
        self._take_over(job)

    def hang_database(self) -> None:
        with self._outage(), self._store.hanging():
            began = time.monotonic()
            self._see("refused")
            time.sleep(max(0, began + self._size.outage_seconds - time.monotonic()))  # outlasts a lease
            self._see("stateless")

    def swap_models(self) -> None:
        """From the newest version to the oldest and round again, so most swaps are rollbacks."""
        for version in islice(cycle(self._versions()), 1, self._size.swaps + 1):
            self._fleet.activate(version)
            self._see("stateless")

    def damage_model(self) -> None:
        """It is offered for activation, and then made active behind the service's back."""
        fleet, serving = self._fleet, self._fleet.servers[0].version()
        version = next(each for each in self._versions() if each != serving)
        chunk = f"WHERE version = {version} AND position = 0"
        [(sound,)] = self._store.sql(f"SELECT data FROM model_chunks {chunk}")
        damaged = bytearray(sound)
        damaged[len(damaged) // 2] ^= 1
        self._store.sql(f"UPDATE model_chunks SET data = :data {chunk}", data=bytes(damaged))
        if fleet.call("POST", f"/v1/admin/models/{version}/activate").json().get("code") != "damaged_model":
            raise Failed("A damaged model was not refused.")
        self._store.sql("UPDATE state SET active_version = :v, activations = activations + 1", v=version)
        complaint = f"Cannot load model version {version};"
        wait_for("the damage to be logged", lambda: all(each.events(complaint) for each in fleet.servers))
        if any(each.version() != serving for each in fleet.servers):
            raise Failed("A server gave up its sound model for a damaged one.")
        self._store.sql(f"UPDATE model_chunks SET data = :data {chunk}", data=sound)
        fleet.activate(version)

    def fill_disk(self) -> None:
        with self._outage():
            if isinstance(self._store, Sqlite):
                self._store.empty_log()
            with filled(self._disk):
                self._see("refused")
                time.sleep(self._size.outage_seconds / 2)
                self._see("stateless")
            if isinstance(self._store, Postgres):
                self._store.ensure_running()  # it stops if its log finds no room

    def kill_import_command(self) -> None:
        path = self._fleet.folder / "ratings.csv"
        path.write_text(self._file("command"))
        command = self._fleet.run("import", "ratings", str(path))
        self._wait_for_merging()
        command.kill()
        self._see_unfinished()
        self._see_completed("command", self._size.imported)

    def kill_import_job(self) -> None:
        """Before the second attempt, a rating that the first one stored is changed and another deleted."""
        job = self._upload(self._file("job"))
        worker = self._fleet.worker_of(job)
        self._wait_for_merging()
        self._fleet.kill_worker(worker)
        self._see_unfinished()
        # From 1 and 2, so that the sum stays.
        rows = [{"user": "job0", "item": item_id(n), "rating": rating} for n, rating in enumerate((3, None))]
        self._fleet.call("POST", "/v1/ratings", json={"ratings": rows}).raise_for_status()
        self._take_over(job)
        self._see_completed("job", self._size.imported - 1)
        summary = self._fleet.admin("GET", f"jobs/{job}")["summary"]
        if summary["counts"]["added"] != self._size.imported:
            raise Failed(f"The retried import gave these counts: {summary['counts']}")

    def recover(self) -> None:
        self._fleet.wait_for_workers()
        for outcome in ("written", "read", "stateless"):
            self._see(outcome)

    @contextmanager
    def _outage(self) -> Iterator[None]:
        """The full drill has a training under way."""
        if self._size.is_quick:
            yield
            return
        job = self._retrain()
        self._fleet.worker_of(job)
        yield
        self._succeed(job)

    def _see(self, outcome: str) -> None:
        enough = self._record.total(outcome) + 10
        wait_for(f"requests that are {outcome}", lambda: self._record.total(outcome) >= enough)

    def _retrain(self) -> str:
        """Each version gets another seed, and one more item ahead of the rest, which shifts their numbers."""
        self._retrains += 1
        item = f"-{self._retrains}"
        self._fleet.call("PUT", f"/v1/items/{item}", json={"hidden": True}).raise_for_status()
        rating = {"user": "u0", "item": item, "rating": 3}
        self._fleet.call("POST", "/v1/ratings", json={"ratings": [rating]}).raise_for_status()
        return str(self._fleet.admin("POST", "retrain", json={"seed": self._retrains, "restarts": 1})["id"])

    def _upload(self, text: str) -> str:
        return str(self._fleet.admin("POST", "imports", params={"kind": "ratings"}, content=text)["id"])

    def _succeed(self, job: str) -> int:
        ended = self._fleet.finished(job)
        if ended["status"] != "succeeded":
            raise Failed(f"A job did not succeed: {ended}")
        return int(ended["model_version"] or 0)

    def _take_over(self, job: str) -> None:
        if self._size.is_quick:  # spares the wait for the lease
            self._store.sql("UPDATE jobs SET lease_expires_at = 0 WHERE id = :id", id=job)
        self._succeed(job)
        if self._store.sql("SELECT lapses FROM jobs WHERE id = :id", id=job) == [(0,)]:
            raise Failed("The job ended before its worker was killed.")

    def _versions(self) -> list[int]:
        return [each["version"] for each in self._fleet.admin("GET", "models")["models"]]

    def _file(self, name: str) -> str:
        rows, items = range(self._size.imported), self._size.items
        lines = (f"{name}{n // _RATINGS_PER_IMPORTED_USER},{item_id(n % items)},{1 + n % 5}\n" for n in rows)
        return "user,item,rating\n" + "".join(lines)

    def _wait_for_merging(self) -> None:
        query = (
            "SELECT 1 FROM imports WHERE status = 'merging' "
            "AND chunks > (SELECT count(*) FROM import_chunks WHERE import_id = imports.id)"
        )
        wait_for("an import to be partly stored", lambda: self._store.sql(query), pause=0.005)

    def _see_unfinished(self) -> None:
        if not self._store.sql(_UNFINISHED_IMPORTS):
            raise Failed("The import ended before it was killed.")

    def _see_completed(self, name: str, ratings: int) -> None:
        wait_for("the import to be completed", lambda: not self._store.sql(_UNFINISHED_IMPORTS))
        query = "SELECT count(*), sum(rating) FROM ratings WHERE user_id LIKE :users"
        stored = self._store.sql(query, users=f"{name}%")
        if stored != [(ratings, 3 * self._size.imported)]:
            raise Failed(f"The killed import left this count and sum of ratings: {stored}")
