"""Load from wrk: a list of bodies, posted in turn to a server on loopback."""

import json
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from harness import API_KEY

_LONGEST_SECONDS = 600
_SCRIPT = """
local requests, turn = {}, 0
wrk.method = "POST"

function init(arguments)
  for line in io.lines(arguments[1]) do
    local path, body = line:match("(%S*) (.*)")
    table.insert(requests, wrk.format(nil, path ~= "" and path or nil, nil, body))
  end
end

function request()
  turn = turn % #requests + 1
  return requests[turn]
end

function done(summary, latency)
  local errors = summary.errors
  print(summary.requests, summary.duration, latency:percentile(50), latency:percentile(99), latency.max,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout)
end
"""


class Routed(NamedTuple):
    """A body that goes to a path of its own."""

    path: str
    body: Any


@dataclass
class Load:
    """wrk counts a stall as often as it would have delayed a request, so its percentiles hide none."""

    requests: int = 0
    rate: float = 0
    milliseconds: tuple[float, ...] = ()  # the median, p99 and the slowest

    def cells(self) -> str:
        return " | ".join(f"{each:.1f} ms" for each in self.milliseconds)


@contextmanager
def posting(url: str, bodies: Iterable[object], connections: int) -> Iterator[Load]:
    """Keeps posting during the block. The figures are there after it, unless any request failed."""
    with tempfile.TemporaryDirectory() as folder:
        script, lines = Path(folder, "post.lua"), Path(folder, "bodies")
        script.write_text(_SCRIPT)
        routed = (each if isinstance(each, Routed) else Routed("", each) for each in bodies)
        lines.write_text("".join(f"{path} {json.dumps(body)}\n" for path, body in routed))
        command = ["wrk", "-t1", f"-c{connections}", f"-d{_LONGEST_SECONDS}", "--timeout=10", f"-s{script}"]
        command += ["-HContent-Type: application/json", f"-HAuthorization: Bearer {API_KEY}", url, str(lines)]
        load = Load()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield load
            finally:
                process.send_signal(signal.SIGINT)
            printed = process.communicate()[0]
    requests, duration, *latencies, failed = map(float, printed.splitlines()[-1].split())
    if failed or not requests:
        sys.exit(f"Requests to {url} failed:\n{printed}")
    load.requests, load.rate = int(requests), requests / duration * 1e6
    load.milliseconds = tuple(each / 1000 for each in latencies)


def during(work: Callable[[], object], url: str, bodies: Iterable[object], connections: int = 1) -> Load:
    with posting(url, bodies, connections) as load:
        work()
    return load
