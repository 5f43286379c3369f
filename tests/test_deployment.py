"""The Compose file and the image, against the settings and the extras that they must offer."""

import re
from pathlib import Path

import yaml

from app.core.settings import Settings

ROOT = Path(__file__).parents[1]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
SETTINGS = {f"FORETASTE_{name.upper()}" for name in Settings.model_fields}
KEYS = {name for name in SETTINGS if name.endswith("_KEY")}
# Compose has its own database, and takes the other two for the address that it publishes.
FIXED = {"FORETASTE_DATABASE_URL", "FORETASTE_HOST", "FORETASTE_PORT"}


def passed_on(service):
    given = SERVICES[service]["environment"].items()
    return {name for name, value in given if re.fullmatch(rf"\$\{{{name}:(-|\?.+)\}}", value)}


def test_compose_passes_on_every_setting_and_the_keys_to_the_api_alone():
    assert passed_on("api") == SETTINGS - FIXED
    assert passed_on("worker") == SETTINGS - FIXED - KEYS
    assert SERVICES["api"]["ports"] == ["${FORETASTE_HOST:-127.0.0.1}:${FORETASTE_PORT:-8000}:8000"]


def test_the_image_has_the_extras_that_settings_need():
    page = (ROOT / "docs/reference/configuration.md").read_text()
    needed = set(re.findall(r"Needs the extra `(\w+)`", page))
    assert needed
    assert needed <= set(re.search(r"'\.\[(.+)\]'", DOCKERFILE)[1].split(","))


def test_a_downloaded_model_is_kept_in_a_volume_that_the_user_may_write():
    folder = re.search(r"HF_HOME=(\S+)", DOCKERFILE)[1]
    assert folder in re.search(r"install -d -o foretaste -g foretaste (.+)", DOCKERFILE)[1].split()
    assert folder.startswith(re.search(r"^VOLUME (\S+)", DOCKERFILE, re.MULTILINE)[1] + "/")
    for service in ("api", "worker"):
        assert f"text-models:{folder}" in SERVICES[service]["volumes"]
