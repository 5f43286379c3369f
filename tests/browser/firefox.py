"""Drives a stock Firefox over WebDriver BiDi. Playwright's BiDi mode needs commands that the ESR lacks."""

import json
import os
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from tests.app.support import wait_until

# Without DNS, nothing but the tests' own loopback addresses can be reached. The rest stops the attempts.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "browser.chrome.site_icons": False,  # the request would break the test page's policy
    "browser.region.network.url": "",
    "browser.topsites.contile.enabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
END, LEFT, ENTER = "\ue010", "\ue012", "\ue006"


@contextmanager
def running(program, profile):
    """Gives the tab of a Firefox whose new profile is in that folder."""
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    # A released Firefox ignores `services.settings.server` without the second.
    env = os.environ | {"HOME": str(profile), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    announcement = profile / "WebDriverBiDiServer.json"
    with subprocess.Popen(command, env=env) as process:
        try:
            port = json.loads(wait_until(lambda: announcement.exists() and announcement.read_text()))[
                "ws_port"
            ]
            with connect(f"ws://127.0.0.1:{port}/session", proxy=None, open_timeout=90) as socket:
                yield Tab(socket)
        finally:
            process.terminate()


class Tab:
    """`goto` and `evaluate` are like those of Playwright's page, so the shared helpers take it."""

    def __init__(self, socket):
        self._socket, self._ids = socket, count()
        self.thrown = []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def add_init_script(self, script):
        self._send("script.addPreloadScript", functionDeclaration=f"() => {{{script}}}")

    def goto(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, expression):
        return json.loads(self._run(f"JSON.stringify(({expression}) ?? null)")["value"])

    def click(self, expression):
        """With the mouse, once the expression gives an element."""
        node = wait_until(lambda: self._run(expression).get("sharedId"), seconds=30)
        self._run(f"({expression}).scrollIntoView({{block: 'center'}})")
        move = {
            "type": "pointerMove",
            "x": 0,
            "y": 0,
            "origin": {"type": "element", "element": {"sharedId": node}},
        }
        self._act("pointer", [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}])

    def type(self, keys):
        self._act("key", [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")])

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._send("input.performActions", context=self._context, actions=[source])

    def _run(self, expression):
        target = {"context": self._context}
        outcome = self._send("script.evaluate", expression=expression, target=target, awaitPromise=False)
        assert outcome["type"] == "success", outcome
        return outcome["result"]

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(timeout=90)))["type"] == "event":
            if message["params"]["type"] == "javascript" and message["params"]["level"] == "error":
                self.thrown.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]
