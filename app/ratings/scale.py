"""Checking ratings against the scale."""

import json
from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection

from app.core.errors import NoScale, OffScale
from app.core.state import State, update_state
from models.data.scale import Scale


def required_scale(state: State) -> Scale:
    scale = state.scale
    if scale is None:
        raise NoScale("No rating scale is set yet. Set one with PUT /v1/admin/scale, or import ratings.")
    return scale


def withdraw_unfit_proposal(connection: Connection, state: State, written: Sequence[float]) -> None:
    """Clear the proposed scale if a rating that was just written is not on it."""
    if state.proposed_scale and not Scale(*json.loads(state.proposed_scale)[:3]).holds(written).all():
        update_state(connection, proposed_scale=None)


def check_on_scale(scale: Scale, values: Sequence[float | None], field: str) -> None:
    """Refuse the first entry of the list `field` whose rating is off the scale."""
    if not values:
        return
    fits = scale.holds(np.array([scale.min if value is None else value for value in values]))
    if not fits.all():
        index = int(fits.argmin())
        raise OffScale(
            f"{field}[{index}].rating",
            f"{values[index]} is not on the scale {scale}. To allow it, widen the scale with "
            "PUT /v1/admin/scale.",
        )
