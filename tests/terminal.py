"""One shell that follows a page's commands in order. Only the addresses and the install step differ."""

import json
import os
import re
import shutil
import signal
import subprocess
from collections import deque
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.app.support import COMMAND, environment, free_port

ROOT = Path(__file__).parents[1]
_INSTALL = "make install && . .venv/bin/activate\n"


class Terminal:
    def __init__(self, shell, folder, text, site):
        self.site = site
        self._shell, self._folder, self._count = shell, folder, 0
        self.blocks = deque(re.findall(r"```sh\n(.*?)```", text.replace(_INSTALL, ""), re.DOTALL))

    def take(self, words):
        """The next block of commands, which must hold these words."""
        assert words in self.blocks[0]
        return self.blocks.popleft()

    def step(self, words):
        return self.run(self.take(words))

    def reply(self, words):
        """The last reply to the next block's requests."""
        return self.ask(self.take(words))

    def ask(self, commands):
        replies = json.loads("[" + self.run(commands).replace("\n}\n{", "},{") + "]")
        assert not [each for each in replies if "code" in each or each.get("warnings")]
        return replies[-1]

    def run(self, commands):
        """Gives their output. A command that fails ends the shell, and so the test."""
        self._count += 1
        script, output = (self._folder / f".{name}-{self._count}" for name in ("script", "output"))
        script.write_text(commands)
        print(f". '{script}' < /dev/null > '{output}'; echo", file=self._shell.stdin, flush=True)
        assert self._shell.stdout.readline(), f"{commands}{output.read_text()}"
        return output.read_text()


@contextmanager
def following(page, folder, *, env=None, edit=lambda text: text):
    """`folder` stands in for a clone. No command of the page may be left at the end."""
    for name in ("curl", "jq"):
        if not shutil.which(name):
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"This test needs `{name}`.")
    (folder / "docs").symlink_to(ROOT / "docs")
    port, site_port = free_port(), free_port()
    text = edit((ROOT / page).read_text()).replace("127.0.0.1:8000", f"127.0.0.1:{port}")
    text = re.sub(r"(localhost:|http\.server )3000", rf"\g<1>{site_port}", text)
    path = f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"
    own = {"PATH": path, "FORETASTE_PORT": str(port), "no_proxy": "127.0.0.1,localhost"}
    with subprocess.Popen(
        ["bash", "-eo", "pipefail"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        cwd=folder,
        env=environment(None, own | (env or {})),
        start_new_session=True,
    ) as shell:
        try:
            terminal = Terminal(shell, folder, text, f"http://localhost:{site_port}")
            yield terminal
            assert not terminal.blocks
            terminal.run("wait")  # so the page has stopped all that it started
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
            for log in folder.glob("samples/*/*.log"):
                print(log.read_text())
