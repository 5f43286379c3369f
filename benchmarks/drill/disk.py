"""A small file system that can really be filled, and that no other program sees."""

import errno
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_INSIDE = "DRILL_HAS_OWN_MOUNTS"
_MOUNT = ["mount", "-t", "tmpfs", "-o", "size=512m", "tmpfs"]


def take_own_mounts(folder: str) -> bool:
    """Start this program again in a mount namespace of its own, if a trial mount on `folder` works there."""
    if _INSIDE in os.environ:
        return True
    as_user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
    unshare = ["unshare", "--mount", *as_user]
    if shutil.which("unshare") and not subprocess.run([*unshare, *_MOUNT, folder]).returncode:
        os.execvpe("unshare", [*unshare, sys.executable, *sys.argv], os.environ | {_INSIDE: "1"})
    return False


@contextmanager
def small_disk(folder: Path) -> Iterator[None]:
    subprocess.run([*_MOUNT, folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(folder: Path) -> Iterator[None]:
    if not folder.is_mount():
        raise ValueError(f"{folder} is not a small disk")
    ballast = folder / "ballast"
    try:
        with ballast.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(2**20))
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
    try:
        yield
    finally:
        ballast.unlink()
