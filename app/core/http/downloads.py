"""A CSV file as a reply, which a browser saves."""

from collections.abc import Iterable
from typing import Any

from fastapi.responses import StreamingResponse

CSV_REPLIES: dict[int | str, dict[str, Any]] = {
    200: {"content": {"text/csv": {"schema": {"type": "string"}}}}
}


def csv_download(name: str, pieces: Iterable[str | bytes]) -> StreamingResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}"', "X-Content-Type-Options": "nosniff"}
    return StreamingResponse(pieces, headers=headers, media_type="text/csv")
