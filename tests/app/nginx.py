"""A real nginx or Caddy on loopback, set up as the docs say."""

import os
import shutil
import socket
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.app.support import free_port, running, wait_until

_CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    server {
        listen 127.0.0.1:PORT;
        LOCATIONS
    }
}
"""


def documented_location(server):
    """The block that the docs give for a path prefix, in front of the server at this address."""
    return _documented("nginx").replace("http://127.0.0.1:8000", server)


@contextmanager
def nginx(locations):
    """Gives its origin."""
    port = free_port()
    with TemporaryDirectory() as folder:
        file = Path(folder, "nginx.conf")
        file.write_text(_CONFIGURATION.replace("PORT", str(port)).replace("LOCATIONS", locations))
        with _listening(port, "nginx", "-p", folder, "-c", file) as origin:
            yield origin


@contextmanager
def documented_caddy(server):
    """Gives its origin. Only the addresses differ from the docs', so it asks for no certificate."""
    port = free_port()
    site = _documented("caddyfile").replace("127.0.0.1:8000", server.removeprefix("http://"))
    site = site.replace("foretaste.shop.example", f"http://127.0.0.1:{port}")
    with TemporaryDirectory() as folder:
        file = Path(folder, "Caddyfile")
        file.write_text("{\nadmin off\nauto_https off\ndefault_bind 127.0.0.1\n}\n" + site)
        own = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), folder)
        with _listening(port, "caddy", "run", "--config", file, env=own) as origin:
            yield origin


def _documented(language):
    page = (Path(__file__).parents[2] / "docs/guides/production.md").read_text()
    return page.split(f"```{language}")[1].split("```")[0]


@contextmanager
def _listening(port, name, *arguments, env=None):
    if not (program := shutil.which(name) or shutil.which(name, path="/usr/sbin")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"This test needs `{name}`.")
    with running(program, *arguments, env=env) as process:

        def listens():
            assert process.poll() is None, f"{name} exited"
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        wait_until(listens)
        yield f"http://127.0.0.1:{port}"
