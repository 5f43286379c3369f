"""A real nginx on loopback."""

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
    page = (Path(__file__).parents[2] / "docs/guides/deploying.md").read_text()
    return page.split("```nginx")[1].split("```")[0].replace("http://127.0.0.1:8000", server)


@contextmanager
def nginx(locations):
    """Gives its origin."""
    if not (program := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("This test needs `nginx`.")
    port = free_port()
    with TemporaryDirectory() as folder:
        file = Path(folder, "nginx.conf")
        file.write_text(_CONFIGURATION.replace("PORT", str(port)).replace("LOCATIONS", locations))
        with running(program, "-p", folder, "-c", file) as process:

            def listens():
                assert process.poll() is None, "nginx exited"
                with socket.socket() as probe:
                    return probe.connect_ex(("127.0.0.1", port)) == 0

            wait_until(listens)
            yield f"http://127.0.0.1:{port}"
