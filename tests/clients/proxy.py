"""A loopback proxy that serves the API under a path prefix, and fails as it is told to."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

import httpx

from tests.loopback import serving_locally

PREFIX = "/shop/foretaste"
DROP = "pass the request on, and hang up without the reply"
STALL = "say nothing until the client hangs up"


def refusal(status, code=None, retry_after=None):
    """A problem document, or with no `code` a proxy's own page."""
    body = json.dumps({"code": code, "detail": "Not now."}) if code else "<h1>Not now</h1>"
    return httpx.Response(status, text=body, headers={"Retry-After": retry_after} if retry_after else {})


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.bodies.append(body)
        reply = fault = self.server.faults.pop(0) if self.server.faults else None
        if fault is STALL:
            self.rfile.read()
            return
        if not self.path.startswith(f"{PREFIX}/"):
            reply = refusal(404)
        elif fault in (None, DROP):
            headers = {
                name: self.headers[name] for name in ("Authorization", "Content-Type") if name in self.headers
            }
            reply = self.server.upstream.request(
                self.command, self.path[len(PREFIX) :], content=body, headers=headers
            )
        if fault is not DROP:
            self.send_response(reply.status_code)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer


class _Sink(BaseHTTPRequestHandler):
    def do_POST(self):
        size, received = int(self.headers["Content-Length"]), 0
        while received < size and (chunk := self.rfile.read(min(size - received, 1 << 20))):
            received += len(chunk)
        self.server.sizes.append(received)
        self.send_response(202)
        self.end_headers()
        self.wfile.write(b"{}")


@contextmanager
def proxy_to(origin):
    """Has a `url`, the `faults` for the next requests, and the `bodies` of all that came."""
    with (
        httpx.Client(base_url=origin, timeout=30, trust_env=False) as upstream,
        serving_locally(_Handler, upstream=upstream, faults=[], bodies=[]) as proxy,
    ):
        proxy.url += f"{PREFIX}/"
        yield proxy


def sink():
    """Has a `url`, and the `sizes` of the bodies that it threw away."""
    return serving_locally(_Sink, sizes=[])
