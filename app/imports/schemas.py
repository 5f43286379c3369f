"""An upload's parameters, and the changes that a confirmation may make to them."""

from typing import Annotated

from pydantic import ConfigDict, Field

from app.core.values import STORABLE
from app.imports.options import ImportOptions
from app.imports.summary import KindName


class Upload(ImportOptions):
    kind: KindName = Field(description="What the file holds.")
    name: Annotated[str, Field(min_length=1, max_length=255), STORABLE] = Field(
        "upload", description="What the summary calls the file."
    )


class Confirmation(ImportOptions):
    """Options that replace those of the earlier job. The others stay, except `dry_run`."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"skip_bad_rows": True}]})
