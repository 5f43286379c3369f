"""A recommender as bytes: a header, a SHA-256 checksum, and a NumPy archive without pickles."""

import hashlib
import io
import json
import math
import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from models.compute.arrays import Arrays, to_bfloat16
from models.compute.errors import DamagedModel
from models.compute.lanes import aligned_zeros
from models.data.categories import Categories
from models.data.products import NO_POOLS, Pools
from models.data.scale import Scale
from models.data.vocabulary import Vocabulary
from models.data.worths import Worths
from models.ranking.ranker import SOURCES, Network, Ranker, prior
from models.scorers.embedding import Embeddings
from models.scorers.registry import SCORERS
from models.version.fields import as_array, flattened, restored
from models.version.old_formats import from_format_1, from_format_2, from_format_3
from models.version.recommender import Recommender

FORMAT = 4
_LARGE = 10_000
_MAGIC = b"FORETASTE"
_HEADER = struct.Struct(f">{len(_MAGIC)}sH32s")
_ZIP_ENTRY = struct.Struct("<4s22xHH")  # its mark, and the lengths of its name and of its extra field


def to_bytes(model: Recommender) -> bytes:
    ranker, arrays = model.ranker, Arrays()
    parts = {"people": model.people, "categories": model.categories, "worths": model.worths}
    pools = model.pools if len(model.pools.members) else None
    optional = {"embeddings": ranker.embeddings, "network": ranker.network, "pools": pools}
    for name, part in {**parts, **optional}.items():
        arrays |= {} if part is None else flattened(part, name)
    for name, scorer in ranker.scorers.items():
        arrays |= flattened(scorer, name)
    _require_finite(arrays | {"the ranker": ranker.table})
    # Scorers share tables, which are stored and loaded once.
    firsts = {id(array): name for name, array in reversed(arrays.items())}
    same = {name: first for name, array in arrays.items() if (first := firsts[id(array)]) != name}
    stored = {name: _narrowed(array) for name, array in arrays.items() if name not in same}
    weights = dict(zip((each.name for each in ranker.features), ranker.table.T.tolist(), strict=True))
    description = {
        "format": FORMAT,
        "items": model.items.ids,
        "scale": model.scale and asdict(model.scale),
        "scorers": list(ranker.scorers),
        "ranker": {"weights": weights, "inputs": ranker.inputs, "trust": ranker.trust},
        "record": model.record,
        "same": same,
        "types": {name: arrays[name].dtype.name for name in stored if stored[name] is not arrays[name]},
    }
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, description=as_array(description), **stored)
    body = archive.getbuffer()
    return _HEADER.pack(_MAGIC, FORMAT, hashlib.sha256(body).digest()) + body


def from_bytes(data: bytes) -> Recommender:
    return from_chunks(lambda: [data])


def from_chunks(chunks: Callable[[], Iterable[bytes]]) -> Recommender:
    """Loads a version. The chunks are read twice, to check and to load, so all are never held at once."""
    version = _checked_format(_Stream(chunks()))
    arrays = dict(_arrays_in(_Stream(chunks())))
    description = json.loads(arrays.pop("description").tobytes())
    # The checksum does not cover the number.
    if version != description.get("format", 1 if "blend" in arrays else 3 if "same" in description else 2):
        raise DamagedModel("The model is damaged: it is not of the format that it names.")
    for name, dtype in description.get("types", {}).items():
        arrays[name] = _widened(arrays[name], dtype)
    _require_finite(arrays)
    arrays |= {name: arrays[first] for name, first in description.get("same", {}).items()}
    for convert in (from_format_1, from_format_2, from_format_3)[version - 1 :]:
        description, arrays = convert(description, arrays)
    return _built(description, arrays)


def _built(description: dict[str, Any], arrays: Arrays) -> Recommender:
    kinds = {kind.name: kind for kind in SCORERS}
    if unknown := [name for name in description["scorers"] if name not in kinds]:
        raise DamagedModel(f"This release has no scorer {unknown[0]!r}. Upgrade Foretaste.")
    items, scale = Vocabulary(description["items"]), description["scale"] and Scale(**description["scale"])
    read, own = partial(restored, arrays=arrays, scale=scale), description["ranker"]
    scorers = {name: read(kinds[name], name) for name in description["scorers"]}
    embeddings, network = read(Embeddings, "embeddings"), read(Network, "network") if own["inputs"] else None
    people, categories, worths = arrays["people"], read(Categories, "categories"), read(Worths, "worths")
    # Kernels do not check their indices.
    sizes = {len(people), len(embeddings.vectors), *(each.item_count for each in scorers.values())}
    if sizes != {len(items)}:
        raise DamagedModel("The model is damaged: its tables disagree on the number of items.")
    # A version from before a kind of request was known has the priors for that.
    priors = {each.name: prior(each) for scorer in scorers.values() for each in scorer.provides}
    weights = {
        name: [*each, *priors[name][len(each) :]] for name, each in own["weights"].items() if name in priors
    }
    trust = [*own["trust"], *[0.0] * (len(SOURCES) - len(own["trust"]))]
    ranker = Ranker(scorers, embeddings, weights, network, own["inputs"], trust)
    if not {each.name for each in ranker.features} >= set(ranker.inputs):
        raise DamagedModel("The model's network reads features that this release lacks. Upgrade Foretaste.")
    pools = read(Pools, "pools") if "pools/rows" in arrays else NO_POOLS
    return Recommender(items, scale, people, categories, worths, ranker, description["record"], pools)


def _narrowed(array: NDArray[Any]) -> NDArray[Any]:
    """At half the size, if it is large and that loses nothing. Of float32, uint16 is the upper half."""
    if array.size < _LARGE or not array.flags.c_contiguous:
        return array
    if array.dtype == np.int32 and array.min() >= 0 and array.max() < 2**16:
        return array.astype(np.uint16)
    if array.dtype != np.float32:
        return array
    if not (lower := int(np.bitwise_or.reduce(array.view(np.uint32), axis=None)) & 0xFFFF):
        return to_bfloat16(array)
    with np.errstate(over="ignore"):
        is_short = not lower & 0x1FFF and np.array_equal(narrow := array.astype(np.float16), array)
    return narrow if is_short else array


def _widened(narrow: NDArray[Any], dtype: str) -> NDArray[Any]:
    array = aligned_zeros(narrow.shape, dtype)
    if (narrow.dtype.name, dtype) == ("uint16", "float32"):
        np.left_shift(narrow, 16, out=array.view(np.uint32), dtype=np.uint32)
    else:
        array[...] = narrow
    return array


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
