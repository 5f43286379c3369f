"""A kernel runs whatever state its cache is in. Each run is a new process, as each start is."""

import os
import subprocess
import sys

import pytest

KERNELS = """
from models.compute.jit import kernel

@kernel
def double(x):
    return 2 * x

@kernel
def answer(x):
    return double(x) + 2

print(answer(20), "loaded" if answer.stats.cache_hits else "compiled")
"""


@pytest.fixture
def run(tmp_path, request):
    """Gives what was printed, and the lines of stderr."""
    script = tmp_path / "kernels.py"
    script.write_text(KERNELS)
    folders = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"), str(tmp_path / "cache"))
    environment = os.environ | folders | {"PYTHONPATH": str(request.config.rootpath)}

    def run():
        result = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
        return result.stdout.strip(), result.stderr.splitlines()

    return run


def zero_some_machine_code(data):
    start = data.index(b"\xcf\xfa\xed\xfe" if sys.platform == "darwin" else b"\x7fELF") + 64
    return data[:start] + bytes(256) + data[start + 256 :]


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [("*.nbi", lambda _: b""), ("*.nbc", lambda data: data[:100]), ("*.nbc", zero_some_machine_code)],
    ids=["empty index", "cut short", "zeroed code"],
)
def test_a_damaged_cache_is_rebuilt_without_a_word(run, tmp_path, pattern, damage):
    assert run() == ("42 compiled", [])
    for path in tmp_path.rglob(pattern):
        path.write_bytes(damage(path.read_bytes()))
    assert run() == ("42 compiled", [])
    assert run() == ("42 loaded", [])


def test_with_no_writable_folder_there_is_one_warning(run, tmp_path):
    for name in ("cache", "__pycache__"):  # a file in a folder's place stops root too
        (tmp_path / name).touch()
    output, (warning,) = run()
    assert output == "42 compiled"
    assert "NUMBA_CACHE_DIR" in warning


def test_with_files_that_cannot_be_read_or_replaced_there_is_one_warning(run, tmp_path):
    run()
    for path in list(tmp_path.rglob("*.nbi")):
        path.unlink()
        path.mkdir()
    output, (warning,) = run()
    assert output == "42 compiled"
    assert "NUMBA_CACHE_DIR" in warning
