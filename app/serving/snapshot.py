"""An immutable snapshot of the model version and the catalogue, which one request uses throughout."""

from dataclasses import dataclass, field
from functools import cached_property

from app.core.errors import NoModel
from app.events.known_types import KnownTypes
from app.ratings.schemas import ScaleReply
from app.serving.index import CatalogIndex
from models.data.scale import Scale
from models.scorers.text.synonyms import Synonyms
from models.version.recommender import Recommender


@dataclass(frozen=True)
class Snapshot:
    """A model and its catalogue. Before the first version, `model` lists the most rated items."""

    version: int | None = None
    model: Recommender = field(default_factory=Recommender.untrained)
    created_at: int | None = None
    scale: Scale | None = None
    catalog: CatalogIndex = field(default_factory=CatalogIndex)
    catalog_revision: int = -1
    counted_revision: int = -1
    known_types: KnownTypes = field(default_factory=KnownTypes)
    newest_event: int | None = None  # its time
    history_revision: int = -1
    synonyms: Synonyms = field(default_factory=Synonyms)
    synonyms_revision: int = -1
    new_item_share: float = 0.0
    # The database's active version, and the one that failed to load. They explain why there is no model.
    active_version: int | None = None
    damaged_version: int | None = None

    def require_version(self) -> int:
        if self.version is not None:
            return self.version
        if self.active_version is None:
            raise NoModel(
                "There is no model yet. Add ratings or events, then run `foretaste train` or "
                "POST /v1/admin/retrain. If a training has just ended, try again in a moment."
            )
        if self.active_version == self.damaged_version:
            raise NoModel(
                f"Model version {self.active_version} cannot be loaded; the server's log says why. "
                "Activate another or retrain."
            )
        raise NoModel(f"Model version {self.active_version} is loading. Try again in a moment.")

    @cached_property
    def usual_ratings(self) -> frozenset[float | None]:
        """The rating values that are known to be valid, and so need no check against the scale."""
        values = () if self.scale is None else self.scale.values[self.scale.holds(self.scale.values)].tolist()
        return frozenset([None, *values])

    @cached_property
    def scale_reply(self) -> ScaleReply | None:
        return None if self.scale is None else ScaleReply.of(self.scale)
