"""A recommender as bytes: a header, a SHA-256 checksum, and a NumPy archive without pickles."""

import hashlib
import io
import json
import struct
from dataclasses import asdict

import numpy as np

from models.arrays import Arrays, prefixed, under
from models.average import MEMBER_KINDS, Average
from models.data.scale import Scale
from models.data.vocabulary import Vocabulary
from models.errors import DamagedModel
from models.familiarity.model import Familiarity
from models.interface import RatingModel
from models.recommender import Recommender

FORMAT = 1
_MAGIC = b"FORETASTE"
_HEADER = struct.Struct(f">{len(_MAGIC)}sH32s")
_KINDS: dict[str, type[RatingModel]] = MEMBER_KINDS | {Average.kind: Average}


def to_bytes(recommender: Recommender) -> bytes:
    description = {
        "kind": recommender.ratings.kind,
        "scale": asdict(recommender.scale),
        "items": recommender.items.ids,
        "categories": recommender.familiarity.categories.names.ids,
        "record": recommender.record,
    }
    arrays: Arrays = {
        "description": np.frombuffer(json.dumps(description).encode(), dtype=np.uint8),
        "raters": recommender.raters,
        **prefixed("ratings/", recommender.ratings.to_arrays()),
        **prefixed("familiarity/", recommender.familiarity.to_arrays()),
        "blend": recommender.blend,
    }
    _require_finite(arrays)
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, **arrays)
    body = archive.getbuffer()
    return _HEADER.pack(_MAGIC, FORMAT, hashlib.sha256(body).digest()) + body


def from_bytes(data: bytes) -> Recommender:
    if len(data) < _HEADER.size or not data.startswith(_MAGIC):
        raise DamagedModel("The stored bytes are not a Foretaste model.")
    _, version, checksum = _HEADER.unpack_from(data)
    if version > FORMAT:
        raise DamagedModel(
            f"The model has format {version}; this release reads up to {FORMAT}. Upgrade Foretaste."
        )
    if hashlib.sha256(memoryview(data)[_HEADER.size :]).digest() != checksum:
        raise DamagedModel("The model is damaged: its checksum does not match.")
    body = io.BytesIO(data)  # a slice would be a copy, made while no other thread can run
    body.seek(_HEADER.size)
    with np.load(body, allow_pickle=False) as archive:
        arrays = dict(archive)
    _require_finite(arrays)
    description = json.loads(arrays["description"].tobytes())
    if description["kind"] not in _KINDS:
        raise DamagedModel(
            f"This release cannot read a model of kind {description['kind']!r}. Upgrade Foretaste."
        )
    ratings = _KINDS[description["kind"]].from_arrays(
        under("ratings/", arrays), Scale(**description["scale"])
    )
    items = Vocabulary(description["items"])
    familiarity = Familiarity.from_arrays(
        under("familiarity/", arrays), Vocabulary(description["categories"])
    )
    if {ratings.item_count, len(arrays["raters"]), *familiarity.item_counts} != {len(items)}:
        raise DamagedModel("The model is damaged: its tables disagree on the number of items.")
    return Recommender(items, arrays["raters"], ratings, familiarity, arrays["blend"], description["record"])


def _require_finite(arrays: Arrays) -> None:
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise DamagedModel(f"The model is damaged: {name} holds a number that is not finite.")
