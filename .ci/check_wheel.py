"""Build the wheel, install it without extras away from the checkout, then import, train and serve."""

import http.client
import json
import os
import random
import re
import socket
import subprocess
import tempfile
import time
import venv
from contextlib import suppress
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parent.parent
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("FORETASTE_")}


def install(folder: Path) -> Path:
    venv.create(folder / "venv", with_pip=True)
    pip = [str(folder / "venv/bin/pip"), "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, CHECKOUT], check=True)
    [wheel] = folder.glob("foretaste-*.whl")
    subprocess.run([*pip, "install", "--no-compile", "-c", CHECKOUT / "constraints.txt", wheel], check=True)
    return folder / "venv/bin/foretaste"


def request(port: int, path: str, body: object = None, key: str = "") -> tuple[int, Any]:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    method, data = ("GET", None) if body is None else ("POST", json.dumps(body))
    connection.request(
        method, path, data, {"Content-Type": "application/json", "Authorization": f"Bearer {key}"}
    )
    reply = connection.getresponse()
    return reply.status, json.load(reply)


def wait_until_ready(server: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(ConnectionError, TimeoutError):  # it listens while it is still compiling
            if request(port, "/readyz")[0] == 200:
                return
        time.sleep(0.2)
    raise SystemExit("The installed server did not become ready.")


def check(folder: Path) -> None:
    command = install(folder)
    draw = random.Random(0)
    rows = [f"u{user},i{item},{draw.randint(1, 5)}\n" for user in range(60) for item in range(20)]
    (folder / "ratings.csv").write_text("user,item,rating\n" + "".join(rows))
    for arguments in (["import", "ratings", "ratings.csv"], ["train"]):
        subprocess.run([command, *arguments], cwd=folder, env=ENVIRONMENT, check=True)

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    serve, printed = [command, "serve", "--port", str(port)], folder / "printed"
    with printed.open("w") as out, subprocess.Popen(serve, cwd=folder, env=ENVIRONMENT, stdout=out) as server:
        try:
            wait_until_ready(server, port)
            body = {"ratings": [{"item": "i1", "rating": 5}], "items": ["i2"]}
            _owner, key = re.findall(r"ftk_\w+", printed.read_text())
            status, reply = request(port, "/v1/predictions", body, key)
        finally:
            server.terminate()
    if status != 200 or not reply["predictions"][0]["known"]:
        raise SystemExit(f"The installed server answered {status}: {reply}")
    print("The wheel imports, trains and serves.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(scratch))
