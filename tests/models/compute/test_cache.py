"""A kernel runs today's code whatever state its cache is in. Each run is a new process, as each start is."""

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

PACKAGE = {
    "__init__": "",
    "constants": "FACTOR = 2",
    "derived": "from .constants import FACTOR\nSCALE = 10 * FACTOR",
    "parts": "from models.compute.jit import subroutine\n@subroutine\ndef shift(x): return x + 1",
    "unrelated": "OTHER = 1",
    "kernels": """
import shop.derived
from models.compute.jit import kernel
from shop import parts

@kernel
def answer(x):
    return parts.shift(x) * shop.derived.SCALE

def report():
    print(answer(1), "loaded" if answer.stats.cache_hits else "compiled")
""",
}
REPORT = "import shop.unrelated, shop.kernels; shop.kernels.report()"

pytestmark = pytest.mark.processes


@pytest.fixture
def edit(tmp_path):
    """Writes the package, and gives a way to change it."""
    (tmp_path / "shop").mkdir()
    for name, source in PACKAGE.items():
        (tmp_path / f"shop/{name}.py").write_text(source)
    return lambda name, old, new: (tmp_path / f"shop/{name}.py").write_text(PACKAGE[name].replace(old, new))


@pytest.fixture
def run(tmp_path, request):
    """Gives what was printed, and the lines of stderr."""
    script = tmp_path / "kernels.py"
    script.write_text(KERNELS)
    folders = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"), str(tmp_path / "cache"))
    environment = os.environ | folders | {"PYTHONPATH": str(request.config.rootpath)}

    def run(program=None):
        # No bytecode is kept, since Python itself misses an edit of the same size within a second.
        command = [sys.executable, "-B", *(["-c", program] if program else [script])]
        result = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
        return result.stdout.strip(), result.stderr.splitlines()

    return run


def zero_some_machine_code(data):
    start = data.index(b"\xcf\xfa\xed\xfe" if sys.platform == "darwin" else b"\x7fELF") + 64
    return data[:start] + bytes(256) + data[start + 256 :]


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("*.nbi", lambda _: b""),
        ("*.nbc", lambda data: data[:100]),
        ("*.nbc", zero_some_machine_code),
        ("*.nbc", lambda data: data[: data.rindex(b"\nsha256")]),
    ],
    ids=["empty index", "cut short", "zeroed code", "no digest"],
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


def test_a_change_to_what_a_kernel_imports_compiles_it_again_and_no_other_does(run, edit):
    assert run(REPORT) == ("40 compiled", [])
    edit("unrelated", "1", "2")
    assert run(REPORT) == ("40 loaded", [])
    edit("parts", "x + 1", "x + 2")
    assert run(REPORT) == ("60 compiled", [])
    edit("constants", "2", "3")
    assert run(REPORT) == ("90 compiled", [])


@pytest.mark.usefixtures("edit")
def test_a_process_that_outlives_an_upgrade_leaves_no_old_code_for_the_next(run):
    upgraded_meanwhile = (
        "import pathlib, time, models, shop.constants; time.sleep(0.05); "
        "pathlib.Path('shop/constants.py').write_text('FACTOR = 3'); "
    )
    assert run(upgraded_meanwhile + REPORT) == ("40 compiled", [])
    assert run(REPORT) == ("60 compiled", [])


def test_a_process_killed_between_the_index_and_the_code_leaves_no_old_code(run, edit, tmp_path):
    run(REPORT)
    [code] = tmp_path.rglob("*.nbc")
    old = code.read_bytes()
    edit("kernels", "shift(x)", "shift(x + 1)")
    run(REPORT)
    code.write_bytes(old)
    assert run(REPORT) == ("60 compiled", [])
