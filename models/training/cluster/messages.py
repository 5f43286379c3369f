"""Values on their way between processes. Arrays travel beside the pickle, so that they are copied less."""

import pickle
from typing import Any, TypeAlias

import numpy as np
from distributed.protocol import to_serialize

from models.compute.lanes import aligned_zeros

Frames: TypeAlias = list[bytes | memoryview]


def packed(value: object) -> Frames:
    """The frames share the arrays' memory."""
    buffers: list[pickle.PickleBuffer] = []
    return [
        pickle.dumps(value, protocol=5, buffer_callback=buffers.append),
        *(each.raw() for each in buffers),
    ]


def unpacked(frames: Frames) -> Any:
    """Its arrays are copies, which start on a cache line."""
    return pickle.loads(frames[0], buffers=map(_aligned, frames[1:]))


def for_sending(frames: Frames) -> list[Any]:
    return [to_serialize(memoryview(each)) if len(each) else b"" for each in frames]


def _aligned(frame: bytes | memoryview) -> Any:
    copy = aligned_zeros((len(frame),), np.uint8)
    copy[:] = np.frombuffer(frame, np.uint8)
    return copy
