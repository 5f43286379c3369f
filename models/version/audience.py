"""How much one person wants some items, on a scale that compares between people."""

from collections.abc import Sequence

import numpy as np

from models.data.catalog import Catalog
from models.data.profile import Profile
from models.data.series import NO_VOLUME
from models.ranking.pipeline import rank
from models.ranking.products import left_after, sources_at
from models.ranking.series import SeriesProgress
from models.version.recommender import Recommender

_NEXT_VOLUME, _OUT_OF_ORDER = 0.25, 0.02  # a further share of attention, and a factor on it


def share_of(model: Recommender, profile: Profile, items: Sequence[str], catalog: Catalog) -> float | None:
    """The share of the person's attention that these products get together. None if they have had one."""
    rows = catalog.rows_of(items)
    left, known = left_after(catalog, np.ones(catalog.row_count, np.bool_), profile.known)
    if not left[rows].all():
        return None
    wanted = np.zeros_like(left)
    wanted[sources := sources_at(catalog, rows)] = True
    found = rank(model.scoring(profile, catalog), wanted, known, 0, of_all=True).order.page(len(rows))
    shares = dict(zip(found.items.tolist(), found.factors(), strict=True))
    if (series := catalog.series) is not None and (series.volumes[rows] != NO_VOLUME).any():
        progress = SeriesProgress.of(series, catalog, profile, model.scale)
        for source, row in dict(zip(sources.tolist(), rows.tolist(), strict=True)).items():
            shares[source] += _NEXT_VOLUME * (series.volumes[row] in progress.after)
            shares[source] *= 1 if progress.offered[row] else _OUT_OF_ORDER
    return sum(shares.values())
