"""Writes `docs/openapi.json`. Run it with `make openapi`."""

import json
from pathlib import Path

from app.core.settings import Settings
from app.main import create_app

COMMITTED = Path(__file__).parents[4] / "docs" / "openapi.json"


def current_text():
    app = create_app(Settings(database_url="sqlite:///never-opened.db"))
    return json.dumps(app.openapi(), indent=1) + "\n"


if __name__ == "__main__":
    COMMITTED.write_text(current_text())
