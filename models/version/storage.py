"""A recommender as bytes: a header, a SHA-256 checksum, and a NumPy archive without pickles."""

import hashlib
import io
import json
import math
import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from models.compute.arrays import Arrays, prefixed, under
from models.compute.errors import DamagedModel
from models.compute.lanes import aligned_zeros
from models.data.scale import Scale
from models.data.vocabulary import Vocabulary
from models.ranking.network import Network, input_features
from models.ranking.ranker import Ranker
from models.scorers.registry import EVENT_SCORERS, NEW_ITEM_SCORERS, SCORERS
from models.version import format_1
from models.version.recommender import Recommender

FORMAT = 2
_NETWORK = "network/"
_MAGIC = b"FORETASTE"
_HEADER = struct.Struct(f">{len(_MAGIC)}sH32s")
_ZIP_ENTRY = struct.Struct("<4s22xHH")  # its mark, and the lengths of its name and of its extra field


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
    return from_chunks(lambda: [data])


def from_chunks(chunks: Callable[[], Iterable[bytes]]) -> Recommender:
    """They are gone through twice, to check them and to load them, so that all are never held at once."""
    version = _checked_format(_Stream(chunks()))
    arrays = dict(_arrays_in(_Stream(chunks())))
    _require_finite(arrays)
    if (version == 1) != ("blend" in arrays) or version < 1:  # the checksum does not cover the number
        raise DamagedModel("The model is damaged: it is not of the format that it names.")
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


class _Stream:
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks, self._left = iter(chunks), memoryview(b"")

    def pieces(self, size: float = math.inf) -> Iterator[memoryview]:
        """The next `size` bytes, or as many as there are."""
        while size > 0:
            if not self._left:
                if (chunk := next(self._chunks, None)) is None:
                    return
                self._left = memoryview(chunk)
            cut = int(min(size, len(self._left)))
            piece, self._left, size = self._left[:cut], self._left[cut:], size - cut
            yield piece

    def read(self, size: int = 1, /) -> bytes:
        return b"".join(self.pieces(size))


def _checked_format(stream: _Stream) -> int:
    if len(header := stream.read(_HEADER.size)) < _HEADER.size or not header.startswith(_MAGIC):
        raise DamagedModel("The stored bytes are not a Foretaste model.")
    (_, version, checksum), digest = _HEADER.unpack(header), hashlib.sha256()
    if version > FORMAT:
        raise DamagedModel(
            f"The model has format {version}; this release reads up to {FORMAT}. Upgrade Foretaste."
        )
    for piece in stream.pieces():
        digest.update(piece)
    if digest.digest() != checksum:
        raise DamagedModel("The model is damaged: its checksum does not match.")
    return int(version)


def _arrays_in(stream: _Stream) -> Iterator[tuple[str, NDArray[Any]]]:
    """`np.load` needs the whole archive, and its arrays would have to be copied to start on a cache line."""
    stream.read(_HEADER.size)
    while (entry := stream.read(_ZIP_ENTRY.size)).startswith(b"PK\x03\x04"):
        _, name_size, extra_size = _ZIP_ENTRY.unpack(entry)
        name = stream.read(name_size + extra_size)[:name_size].decode().removesuffix(".npy")
        npy.read_magic(stream)
        shape, is_transposed, dtype = npy.read_array_header_1_0(stream)
        if dtype.hasobject:
            raise DamagedModel(f"The model is damaged: {name} is no array of numbers.")
        array = aligned_zeros(shape[::-1] if is_transposed else shape, dtype)
        unfilled = array.reshape(-1).view(np.uint8)
        for piece in stream.pieces(array.nbytes):
            unfilled[: len(piece)], unfilled = np.frombuffer(piece, np.uint8), unfilled[len(piece) :]
        yield name, array.T if is_transposed else array


def _require_finite(arrays: Arrays) -> None:
    for name, array in arrays.items():
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise DamagedModel(f"The model is damaged: {name} holds a number that is not finite.")
