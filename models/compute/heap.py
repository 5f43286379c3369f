"""Top-n selection inside kernels, by a binary heap. NumPy's own would take seconds to compile."""

from models.compute.arrays import Floats, Ints
from models.compute.jit import kernel, subroutine


@kernel
def move_best_first(values: Floats, labels: Ints, count: int, n: int) -> int:
    """Of the first `count` entries, moves the n highest to the front, highest first. Returns how many.

    Ties go to the lowest label. The other entries are overwritten.
    """
    size = kept = min(n, count)
    root, other = size // 2, size
    while size:
        # The heap's root is its worst entry. The heap is built, offered the others, and then emptied.
        place = 0
        if root:
            root -= 1
            place, value, label = root, values[root], labels[root]
        elif other < count:
            value, label = values[other], labels[other]
            other += 1
            if _is_worse(value, label, values[0], labels[0]):
                continue
        else:
            size -= 1
            value, label = values[size], labels[size]
            values[size], labels[size] = values[0], labels[0]
        while 2 * place + 1 < size:
            child = 2 * place + 1
            if child + 1 < size:
                child += _is_worse(values[child + 1], labels[child + 1], values[child], labels[child])
            if not _is_worse(values[child], labels[child], value, label):
                break
            values[place], labels[place] = values[child], labels[child]
            place = child
        values[place], labels[place] = value, label
    return kept


@subroutine
def _is_worse(value: float, label: int, other_value: float, other_label: int) -> bool:
    return (value < other_value) | ((value == other_value) & (label > other_label))
