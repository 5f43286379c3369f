"""Explicit SIMD vectors for kernels, because Numba does not vectorise loops of 16 by itself.

A vector is one row of a C-ordered array whose last axis is padded with zeros to a multiple of 16. It
supports + - * / with another vector or a number. LLVM maps it onto whatever the processor has: one
AVX-512 register, two of AVX2, four of SSE or NEON, or plain scalars.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import DTypeLike

from models.compute.arrays import Floats, Ints, to_bfloat16
from models.compute.jit import FAST_MATH, kernel, subroutine

LANES = 16
_CACHE_LINE = 64
_MOST_FETCHED = 16  # lines; the processor sees by itself that a longer row goes on
_STREAMS = 8  # rows that are read side by side, so that their waits for memory overlap

# A row's width must be known when compiling, so it is encoded in a type: a tuple with an entry per 16 lanes.
Width: TypeAlias = tuple[int, ...]
Vector: TypeAlias = Any
ONE_VECTOR: Width = (0,)


@kernel
def rows_times(table: Floats, rows: Ints, weights: Floats) -> Floats:
    """table[rows] @ weights, where a row is a whole number of vectors. A row may be -1, the last."""
    vectors = weights.size // LANES
    parts, by = table.reshape(-1, vectors, LANES), weights.reshape(vectors, LANES)
    sums = np.empty(len(rows), np.float32)
    for n in range(len(rows)):
        ahead = rows[min(n + 8, len(rows) - 1)]
        fetch(table, ahead * weights.size, (ahead + 1) * weights.size)
        row = rows[n] + len(parts) * (rows[n] < 0)
        weighted = load(parts, (row, 0), ONE_VECTOR) * load(by, 0, ONE_VECTOR)
        for vector in range(1, vectors):
            weighted += load(parts, (row, vector), ONE_VECTOR) * load(by, vector, ONE_VECTOR)
        sums[n] = total(weighted)
    return sums


@subroutine
def fetch(table: Floats | Ints, first: int, end: int) -> None:
    """Prefetches a range of entries. Rows that are read one by one would each wait for memory in turn."""
    step = _CACHE_LINE // table.itemsize
    for line in range(first // step, min((end + step - 1) // step, first // step + _MOST_FETCHED)):
        prefetch(table, line * step)


@subroutine
def exp(logs: Vector) -> Vector:
    """The exponential of lanes that are at most 0, to about 1e-5. Below −16 it is 0."""
    t = where_below(logs, -16.0, 0.0, logs) * (1 / 64)
    found = 1.0 + t * (1.0 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120)))))
    for _ in range(6):
        found *= found
    return where_below(logs, -16.0, 0.0, found)


@subroutine
def from_bfloat16(half: np.uint16) -> np.float32:
    """An entry of a bfloat16 table."""
    return np.uint32(np.uint32(half) << 16).view(np.float32)


@kernel
def weighted_rows(table: Ints, weights: Floats) -> Floats:
    """weights @ table, where a row is a whole number of vectors. Rows without a weight are skipped."""
    parts, found = table.shape[1] // LANES, np.zeros(table.shape[1], np.float32)
    room, count = len(weights) + _STREAMS, 0
    firsts, own = np.zeros(room, np.int64), np.zeros(room, np.float32)
    for row, weight in enumerate(weights):
        firsts[count], own[count], count = row * parts, weight, count + (weight != 0)
    for first in range(0, count, _STREAMS):
        for part in range(parts):
            sums = zero(found, ONE_VECTOR)
            for n in range(first, first + _STREAMS):
                sums += load(table, firsts[n] + part, ONE_VECTOR) * own[n]
            add_to(found, part, sums)
    return found


@subroutine
def dot(first: Floats, second: Floats) -> np.float32:
    """The dot product of two rows. If they are a whole number of vectors long, the second may be bfloat16."""
    whole, sums = len(first) // LANES, zero(first, ONE_VECTOR)
    for part in range(whole):
        sums += load(first, part, ONE_VECTOR) * load(second, part, ONE_VECTOR)
    product: np.float32 = total(sums)
    for n in range(np.uint64(whole * LANES), np.uint64(len(first))):
        product += first[n] * second[n]
    return product


def width_for(*sizes: int) -> Width:
    """The narrowest of 16, 32, 64 … lanes that holds each size."""
    return (0,) * (1 << ((max(sizes) - 1) // LANES).bit_length())


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> Floats:
    """Allocate zeros that start on a cache line.

    A row that straddles two lines costs twice as much to load.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, dtype=np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


@subroutine
def scratch(shape: tuple[int, ...], dtype: Any) -> Floats:
    """`aligned_zeros` for use inside kernels, where Numba aligns arrays to only half a cache line."""
    size = 1
    for length in shape:
        size *= length
    raw = np.zeros(size + _CACHE_LINE, dtype)
    start = (_CACHE_LINE - np.int64(raw.ctypes.data) % _CACHE_LINE) // raw.itemsize
    return raw[start : start + size].reshape(shape)


def padded(table: Floats, width: Width, dtype: DTypeLike = np.float32) -> Floats:
    """Return an aligned copy whose rows are padded with zeros to whole vectors."""
    rows = aligned_zeros((*table.shape[:-1], LANES * len(width)), dtype)
    rows[..., : table.shape[-1]] = table
    return rows


def bfloat16_rows(table: Floats) -> Ints:
    """`to_bfloat16`, with rows of a whole number of vectors."""
    rows: Any = aligned_zeros((*table.shape[:-1], -(-table.shape[-1] // LANES) * LANES), np.uint16)
    rows[..., : table.shape[-1]] = to_bfloat16(table)
    return np.asarray(rows)


def as_vectors(table: Floats, width: Width) -> Floats:
    """Like `padded`, for a large table that is only read: no copy is made if none is needed."""
    fits = table.dtype == np.float32 and table.shape[-1] == LANES * len(width) and table.flags.carray
    return table if fits and table.ctypes.data % _CACHE_LINE == 0 else padded(table, width)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(name=f"Vector({dtype} x {count})")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.count))


def _row_pointer(context: Any, builder: Any, signature: Any, arguments: Any, vector: _VectorType) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    if isinstance(index_type, types.BaseTuple):
        indices = list(zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True))
    else:
        indices = [(arguments[1], index_type)]
    row = context.get_constant(types.intp, 0)
    for size, (index, kind) in zip(cgutils.unpack_tuple(builder, array.shape), indices, strict=False):
        row = builder.add(builder.mul(row, size), context.cast(builder, index, kind, types.intp))
    first = builder.gep(array.data, [builder.mul(row, row.type(vector.count))])
    return builder.bitcast(first, context.get_value_type(vector).as_pointer())


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, vector: _VectorType) -> Any:
    if isinstance(kind, _VectorType):
        return value
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, vector.dtype), ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, _integers([0] * vector.count))


def _integers(numbers: list[int]) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(numbers)), numbers)


def _lanewise(emit: Callable[..., Any], *kinds: Any) -> Any:
    """Return the signature and code of a lane-wise operation. A scalar operand is broadcast to all lanes."""
    vector = next(kind for kind in kinds if isinstance(kind, _VectorType))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = zip(arguments, signature.args, strict=True)
        return emit(builder, *(_as_vector(context, builder, *operand, vector) for operand in operands))

    return vector(*kinds), generate


def _load(_typing: Any, array: Any, index: Any, width: Any) -> Any:
    """The row at `index`, which names every axis but the last. Nothing checks the bounds.

    A single number counts rows from the array's start, whatever its shape. A bfloat16 table gives float32.
    """
    stored = _VectorType(array.dtype, LANES * len(width))
    vector = _VectorType(types.float32, stored.count) if array.dtype == types.uint16 else stored

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row = builder.load(_row_pointer(context, builder, signature, arguments, stored), align=2)
        if vector is stored:
            return row
        shifts = _integers([16] * stored.count)
        return builder.bitcast(
            builder.shl(builder.zext(row, shifts.type), shifts), context.get_value_type(vector)
        )

    return (vector(array, index, width), generate) if array.layout == "C" else None


def _store(_typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _row_pointer(context, builder, signature, arguments, vector), align=4)

    return (types.void(array, index, vector), generate) if array.layout == "C" else None


def _add_to(_typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row = _row_pointer(context, builder, signature, arguments, vector)
        builder.store(builder.fadd(builder.load(row, align=4), arguments[2], flags=FAST_MATH), row, align=4)

    return (types.void(array, index, vector), generate) if array.layout == "C" else None


def _prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Starts to fetch the cache line of an entry, counted from the array's start, without waiting."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        entry = builder.gep(data, [context.cast(builder, arguments[1], index, types.intp)])
        byte, whole = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte, whole, whole, whole])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        hints = whole(0), whole(2), whole(1)  # read, keep, data
        builder.call(function, [builder.bitcast(entry, byte), *hints])

    return types.void(array, index), generate


def _zero(_typing: Any, array: Any, width: Any) -> Any:
    """A row of zeros of the array's kind."""
    vector = _VectorType(array.dtype, LANES * len(width))
    return vector(array, width), lambda context, *_: ir.Constant(context.get_value_type(vector), None)


def _folded(emit: Callable[..., Any], vector: Any) -> Any:
    """The signature and code of an operation over all lanes, which are folded in halves."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        value = arguments[0]
        while (half := value.type.count // 2) > 0:
            low, high = (_integers(list(range(start, start + half))) for start in (0, half))
            value = emit(builder, *(builder.shuffle_vector(value, value, part) for part in (low, high)))
        return builder.extract_element(value, ir.IntType(32)(0))

    return vector.dtype(vector), generate


def _total(_typing: Any, vector: Any) -> Any:
    return _folded(ir.IRBuilder.fadd, vector)


def _highest(_typing: Any, vector: Any) -> Any:
    return _folded(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b), vector)


def _totals(_typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Four vectors' totals as a vector of four, in under half the steps that `total` would take for them."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        def folded(left: Any, right: Any, run: int, lanes: int) -> Any:
            """The two halves of each run of lanes are added, which halves the runs."""
            low = [lane for lane in range(lanes) if lane % run < run // 2]
            halves = (_integers([lane + shift for lane in low]) for shift in (0, run // 2))
            return builder.fadd(*(builder.shuffle_vector(left, right, half) for half in halves))

        run, both = a.count, 2 * a.count
        first, second = (folded(arguments[n], arguments[n + 1], run, both) for n in (0, 2))
        value = folded(first, second, run // 2, both)
        while value.type.count > 4:
            value = folded(value, value, value.type.count // 4, value.type.count)
        return value

    return _VectorType(a.dtype, 4)(a, b, c, d), generate


def _lane(_typing: Any, vector: Any, index: Any) -> Any:
    return vector.dtype(vector, index), lambda _context, builder, _, given: builder.extract_element(*given)


def _where_below(_typing: Any, value: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where value < limit, and `otherwise` in the rest."""

    def emit(builder: Any, left: Any, right: Any, first: Any, second: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", left, right), first, second)

    return _lanewise(emit, value, limit, then, otherwise)


def _log(_typing: Any, vector: Any) -> Any:
    """The natural logarithm of positive float32 lanes, to about 1e-7."""

    def emit(builder: Any, value: Any) -> Any:
        def whole(number: int) -> Any:
            return _integers([number] * vector.count)

        def real(number: float) -> Any:
            return ir.Constant(value.type, [number] * vector.count)

        # value = m × 2^e with m between √½ and √2, and log m = 2 atanh((m − 1) / (m + 1)).
        bits = builder.bitcast(value, whole(0).type)
        exponent = builder.ashr(builder.sub(bits, whole(0x3F3504F3)), whole(23))
        m = builder.bitcast(builder.sub(bits, builder.shl(exponent, whole(23))), value.type)
        z = builder.fdiv(builder.fsub(m, real(1)), builder.fadd(m, real(1)))
        square, series = builder.fmul(z, z), real(2 / 7)
        for coefficient in (2 / 5, 2 / 3, 2):
            series = builder.fadd(
                builder.fmul(series, square, flags=FAST_MATH), real(coefficient), flags=FAST_MATH
            )
        powers = builder.fmul(builder.sitofp(exponent, value.type), real(float(np.log(2))))
        return builder.fadd(builder.fmul(series, z), powers)

    return _lanewise(emit, vector) if vector.dtype == types.float32 else None


def _define(instruction: str, *operators: Any) -> None:
    def typed(_typing: Any, left: Any, right: Any) -> Any:
        return _lanewise(
            lambda builder, a, b: getattr(builder, instruction)(a, b, flags=FAST_MATH), left, right
        )

    apply = intrinsic(typed)

    def choose(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if isinstance(left, _VectorType) or isinstance(right, _VectorType) else None

    for each in operators:
        overload(each)(choose)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv, operator.itruediv)

load, store, add_to, zero = map(intrinsic, (_load, _store, _add_to, _zero))
total, totals, highest_lane, lane = map(intrinsic, (_total, _totals, _highest, _lane))
where_below, log, prefetch = map(intrinsic, (_where_below, _log, _prefetch))
