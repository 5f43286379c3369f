"""A recommender as bytes: a header, a SHA-256 checksum, and a NumPy archive without pickles."""

import hashlib
import io
import json
import struct
from dataclasses import asdict

import numpy as np

from models import format_1
from models.arrays import Arrays, prefixed, under
from models.data.scale import Scale
from models.data.vocabulary import Vocabulary
from models.errors import DamagedModel
from models.ranking.network import Network, input_features
from models.ranking.ranker import Ranker
from models.recommender import Recommender
from models.scorers.registry import EVENT_SCORERS, NEW_ITEM_SCORERS, SCORERS

FORMAT = 2
_NETWORK = "network/"
_MAGIC = b"FORETASTE"
_HEADER = struct.Struct(f">{len(_MAGIC)}sH32s")


def to_bytes(recommender: Recommender) -> bytes:
    description = {
        "items": recommender.items.ids,
        "scale": recommender.scale and asdict(recommender.scale),
        "scorers": list(recommender.scorers),
        "ranker": {name: each for name, each in vars(recommender.ranker).items() if name != "network"},
        "record": recommender.record,
    }
    arrays: Arrays = {"description": np.frombuffer(json.dumps(description).encode(), dtype=np.uint8)}
    for name, scorer in recommender.scorers.items():
        arrays |= prefixed(f"{name}/", scorer.to_arrays())
    if recommender.ranker.network is not None:
        arrays |= prefixed(_NETWORK, recommender.ranker.network.to_arrays())
    _require_finite(arrays | {"the ranker": np.array(list(recommender.ranker.weights.values()))})
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, **arrays)
    body = archive.getbuffer()
    return _HEADER.pack(_MAGIC, FORMAT, hashlib.sha256(body).digest()) + body


def from_bytes(data: bytes) -> Recommender:
    version, arrays = _unpack(data)
    description = json.loads(arrays.pop("description").tobytes())
    if version == 1:
        description, arrays = format_1.convert(description, arrays)
    kinds = {kind.name: kind for kind in (*SCORERS, *EVENT_SCORERS, *NEW_ITEM_SCORERS)}
    if unknown := [name for name in description["scorers"] if name not in kinds]:
        raise DamagedModel(f"This release has no scorer {unknown[0]!r}. Upgrade Foretaste.")
    items, scale = Vocabulary(description["items"]), description["scale"] and Scale(**description["scale"])
    scorers = {
        name: kinds[name].from_arrays(under(f"{name}/", arrays), scale) for name in description["scorers"]
    }
    # Kernels do not check their indices.
    if any(scorer.item_count != len(items) for scorer in scorers.values()):
        raise DamagedModel("The model is damaged: its tables disagree on the number of items.")
    network = Network.from_arrays(own) if (own := under(_NETWORK, arrays)) else None
    if network is not None and network.names != tuple(each.name for each in input_features(scorers)):
        raise DamagedModel("The model's network reads features that this release lacks. Upgrade Foretaste.")
    ranker = Ranker(**description["ranker"], network=network)
    return Recommender(items, scale, scorers, ranker, description["record"])


def _unpack(data: bytes) -> tuple[int, Arrays]:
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
    if (version == 1) != ("blend" in arrays) or version < 1:  # the checksum does not cover the number
        raise DamagedModel("The model is damaged: it is not of the format that it names.")
    return version, arrays


def _require_finite(arrays: Arrays) -> None:
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise DamagedModel(f"The model is damaged: {name} holds a number that is not finite.")
