import re
from pathlib import Path

import pytest
from pydantic import ValidationError

from app.core.errors import BadSettings
from app.core.settings import Settings
from tests.app.support import ADMIN_KEY, API_KEY

DOCS = Path(__file__).parents[3] / "docs"


def test_the_documented_settings_are_the_real_ones():
    page = (DOCS / "reference/configuration.md").read_text()
    documented = re.findall(r"^\| `FORETASTE_(\w+)`", page, re.MULTILINE)
    assert sorted(documented) == sorted(name.upper() for name in Settings.model_fields)


def test_an_empty_variable_is_unset(monkeypatch):
    monkeypatch.setenv("FORETASTE_API_KEY", "")
    monkeypatch.setenv("FORETASTE_PORT", "")
    assert (Settings().api_key, Settings().port) == (None, 8000)


def test_origins_are_separated_by_commas(monkeypatch):
    monkeypatch.setenv("FORETASTE_CORS_ORIGINS", "https://Shop.example/, http://localhost:3000")
    assert Settings().cors_origins == ("https://shop.example", "http://localhost:3000")
    monkeypatch.setenv("FORETASTE_CORS_ORIGINS", "*")
    with pytest.raises(BadSettings, match=r"FORETASTE_CORS_ORIGINS: .* not an origin"):
        Settings().check_serving()


@pytest.mark.parametrize("protocol", ["tcp", "udp", "sctp"])
def test_the_variables_of_a_service_link_are_not_settings(monkeypatch, protocol):
    plain = Settings()
    link = f"{protocol}://10.0.0.1:80"
    # Any field could be the end of a Service's name, as in foretaste-api or foretaste-database-url.
    services = {"_".join(name.split("_")[:words]) for name in Settings.model_fields for words in range(4)}
    for service in services:
        prefix = f"FORETASTE_{service.upper()}".rstrip("_")
        made = {
            "PORT": link,
            "PORT_80_TCP": link,
            "SERVICE_HOST": "10.0.0.1",
            "SERVICE_PORT": "80",
            "NAME": "/a",
        }
        for name, value in made.items():
            monkeypatch.setenv(f"{prefix}_{name}", value)
    assert Settings() == plain
    assert Settings(port=9000).port == 9000


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"api_key": "x" * 31}, "FORETASTE_API_KEY must have at least 32"),
        ({"admin_key": "x" * 31}, "FORETASTE_ADMIN_KEY must have at least 32"),
        ({"api_key": API_KEY + "\n"}, "printable ASCII"),
        ({"admin_key": API_KEY, "api_key": API_KEY}, "must be different"),
        ({"metrics_key": API_KEY, "api_key": f"{ADMIN_KEY},{API_KEY}"}, "must be different"),
        ({"metrics_key": f"{API_KEY},"}, "FORETASTE_METRICS_KEY must have at least 32"),
    ],
)
def test_unsafe_settings_cannot_serve(values, message):
    with pytest.raises(BadSettings, match=message):
        Settings(**values).check_serving()


def test_secrets_are_not_shown():
    shown = repr(Settings(api_key=API_KEY, admin_key=ADMIN_KEY, database_url="postgresql://u:secret@db/x"))
    assert not any(secret in shown for secret in (API_KEY, ADMIN_KEY, "secret"))


def test_retraining_is_daily_unless_it_is_turned_off(monkeypatch):
    monkeypatch.delenv("FORETASTE_RETRAIN_EVERY", raising=False)
    assert Settings().retrain_every == 86_400
    for text, seconds in {"": 86_400, " ": 86_400, "off": None, "OFF": None, " Off ": None}.items():
        monkeypatch.setenv("FORETASTE_RETRAIN_EVERY", text)
        assert Settings().retrain_every == seconds


def test_the_retraining_interval_needs_its_unit(monkeypatch):
    for text, seconds in {"90s": 90, "30m": 1_800, "6h": 21_600, "7d": 604_800}.items():
        monkeypatch.setenv("FORETASTE_RETRAIN_EVERY", text)
        assert Settings().retrain_every == seconds
    for text in ("24", "0h", "-1d", "1.5h", "1M", "daily", "0", "false", "9" * 30 + "d"):
        monkeypatch.setenv("FORETASTE_RETRAIN_EVERY", text)
        with pytest.raises(ValidationError, match=r"give off, or .* such as 30m"):
            Settings()
