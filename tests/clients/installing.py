"""Builds each client's package, and installs it as a customer would."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import venv
from dataclasses import dataclass
from pathlib import Path

from tests.app.support import ADMIN_KEY, KEYS

ROOT = Path(__file__).parents[2]
PROGRAMS = Path(__file__).with_name("programs")
NPM = ["npm", "--no-audit", "--no-fund", "--no-update-notifier", "--prefer-offline"]


def run(*command, cwd=None):
    env = os.environ | KEYS | {"no_proxy": "127.0.0.1", "PYTHONPATH": ""}
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@dataclass
class Installed:
    language: str  # as a block of code in the docs names it
    suffix: str
    folder: Path
    interpreter: str | Path
    checker: list

    def run(self, program, *args):
        return run(self.interpreter, program, *args, cwd=self.folder)

    def check_and_run(self, source, *args):
        """The types are checked strictly, against the installed package."""
        (self.folder / f"program.{self.suffix}").write_text(source)
        run(*self.checker, f"program.{self.suffix}", cwd=self.folder)
        return self.run("program.js" if self.suffix == "ts" else "program.py", *args)

    def call(self, url, method, *args, key=ADMIN_KEY, query=None, **options):
        """Gives the `reply`, or the `error` and its fields, and the `waits` that the client asked for."""
        order = {"url": url, "key": key, "method": method, "args": args, "query": query, "options": options}
        return json.loads(self.run("call.js" if self.suffix == "ts" else "call.py", json.dumps(order)))


def install_python(folder):
    """With the oldest dependencies that it admits."""
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    run(*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", folder, ROOT / "clients/python")
    [wheel] = folder.glob("*.whl")
    venv.create(folder / "venv", symlinks=True)
    python = folder / "venv/bin/python"
    run(*pip, "--python", python, "install", wheel, *_oldest_dependencies())
    shutil.copy(PROGRAMS / "call.py", folder)
    mypy = [
        sys.executable,
        "-m",
        "mypy",
        "--strict",
        "--python-version=3.10",
        f"--python-executable={python}",
    ]
    return Installed("python", "py", folder, python, mypy)


def _oldest_dependencies():
    project = tomllib.loads((ROOT / "clients/python/pyproject.toml").read_text())["project"]
    return [each.partition(",")[0].replace(">=", "==") for each in project["dependencies"]]


def copy_typescript(folder):
    """A copy of the source with its tools, so that tests which run at once do not share `node_modules`."""
    skipped = shutil.ignore_patterns("node_modules", "dist", "*.tgz")
    shutil.copytree(ROOT / "clients/typescript", folder, ignore=skipped, dirs_exist_ok=True)
    run(*NPM, "ci", cwd=folder)
    return folder


def install_typescript(source, folder):
    run(*NPM, "pack", "--pack-destination", folder, cwd=source)
    [package] = folder.glob("*.tgz")
    (folder / "package.json").write_text('{"type": "module"}')
    run(*NPM, "install", package, cwd=folder)
    shutil.copy(PROGRAMS / "call.js", folder)
    tsc = [source / "node_modules/.bin/tsc", "--strict", "--target", "es2022", "--module", "nodenext"]
    return Installed("ts", "ts", folder, "node", [*tsc, "--skipDefaultLibCheck"])
