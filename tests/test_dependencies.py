import re
import tomllib
from importlib.metadata import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]


def test_every_dependency_is_pinned_within_its_bounds():
    groups = [PROJECT["dependencies"], *EXTRAS.values()]
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    required = [Requirement(text) for group in groups for text in group]
    assert [str(each) for each in required if pins[each.name] not in each.specifier] == []


def test_the_pinned_numerical_libraries_are_built_for_every_python_that_is_admitted():
    admitted = set(SpecifierSet(PROJECT["requires-python"]).filter(f"3.{minor}" for minor in range(100)))
    for name in ("numpy", "scipy", "numba"):
        assert admitted <= {each.rpartition(" ")[2] for each in metadata(name).get_all("Classifier")}


def test_make_install_brings_what_every_extra_needs():
    def names(extras):
        return {Requirement(text).name for extra in extras for text in EXTRAS[extra]}

    recipe = re.search(r"^\$\(INSTALLED\):.*\n.*'\.\[(.+)\]'", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert names(recipe[1].split(",")) == names(EXTRAS)
