"""Sixteen float32 a step, as one numba type.

LLVM maps the type to whatever vector registers the machine has. Left to itself it would keep
`np.log` scalar, and would spend more on loop set-up than on the work for a few dozen clusters.
"""

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, overload, register_model

from cdc_stream.arrays.growing import aligned_zeros
from cdc_stream.arrays.jit import Floats, helper
from cdc_stream.arrays.machine import GIVEN, call_llvm, operation, row_start, trailing_zeros

WIDTH, HALF = 16, 8

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTS = ir.VectorType(ir.IntType(32), WIDTH)
_FUSE = ("contract",)
_ONE_BITS = _INTS([0x3F800000] * WIDTH)
_MANTISSA_BITS = _INTS([23] * WIDTH)

# ln m − (m − 1)·ln 2 for m in [1, 2], highest power first: a Chebyshev fit.
_BULGE_SERIES = (0.02980877, -0.27900102, 1.10173963, -2.41899948, 2.80575957, -1.23929601)
# 2^f for f in [−½, ½]: Taylor's series, good to 2e-7.
_POWER_SERIES = tuple(math.log(2) ** n / math.factorial(n) for n in range(6, -1, -1))


def zero_table(rows: int, columns: int) -> Floats:
    """A float32 table whose rows are padded to whole lanes."""
    return aligned_zeros((rows, -(-columns // WIDTH) * WIDTH), np.float32)


class _LanesType(types.Type):  # type: ignore[misc]
    """What kernels hold sixteen floats in."""


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _address(builder: Any, table: Any, row: Any, column: Any) -> Any:
    first = builder.bitcast(row_start(builder, table, row), table.data.type)
    return builder.bitcast(builder.gep(first, [column]), _FLOATS.as_pointer())


def _spread(builder: Any, kind: Any, value: Any) -> Any:
    first = builder.insert_element(kind(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTS(None))


def _times_plus(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return builder.fadd(builder.fmul(a, b, flags=_FUSE), c, flags=_FUSE)


def _polynomial(builder: Any, coefficients: tuple[float, ...], x: Any) -> Any:
    value = _FLOATS([coefficients[0]] * WIDTH)
    for coefficient in coefficients[1:]:
        value = _times_plus(builder, value, x, _FLOATS([coefficient] * WIDTH))
    return value


@operation(_LANES, GIVEN, types.intp, types.intp)
def load(builder: Any, table: Any, row: Any, column: Any) -> Any:
    """table[row, column : column + WIDTH]. Lanes carry the bits of an int32 unchanged."""
    return builder.load(_address(builder, table, row, column), align=4)


@operation(types.void, GIVEN, types.intp, types.intp, _LANES)
def store(builder: Any, table: Any, row: Any, column: Any, lanes: Any) -> None:
    """table[row, column : column + WIDTH] = lanes"""
    builder.store(lanes, _address(builder, table, row, column), align=4)


@operation(types.void, GIVEN, types.intp, types.intp, _LANES)
def store_half(builder: Any, table: Any, row: Any, column: Any, lanes: Any) -> None:
    """Only the first HALF. Where a register holds no more, the others are never worked out."""
    half = builder.shuffle_vector(lanes, lanes, ir.VectorType(_INTS.element, HALF)([*range(HALF)]))
    address = builder.bitcast(_address(builder, table, row, column), half.type.as_pointer())
    builder.store(half, address, align=4)


@operation(_LANES, GIVEN)
def splat(builder: Any, value: Any) -> Any:
    """The same float, or the bits of the same int32, in every lane."""
    convert = builder.fptrunc if value.type == ir.DoubleType() else builder.bitcast
    return _spread(builder, _FLOATS, convert(value, ir.FloatType()))


@operation(_LANES, _LANES, _LANES, types.int32)
def pushed(builder: Any, front: Any, lanes: Any, lost: Any) -> Any:
    """A lane of `front`, then the lanes without lane number `lost`."""
    shifted = builder.shuffle_vector(front, lanes, _INTS([0, *range(WIDTH, 2 * WIDTH - 1)]))
    moves = builder.icmp_signed("<=", _INTS(list(range(WIDTH))), _spread(builder, _INTS, lost))
    return builder.select(moves, shifted, lanes)


@operation(_LANES, _LANES, types.int32)
def first_lanes(builder: Any, lanes: Any, count: Any) -> Any:
    """With zeros after the first so many."""
    kept = builder.icmp_signed("<", _INTS(list(range(WIDTH))), _spread(builder, _INTS, count))
    return builder.select(kept, lanes, _FLOATS(None))


@operation(_LANES, _LANES, _LANES)
def both_bits(builder: Any, left: Any, right: Any) -> Any:
    both = builder.and_(builder.bitcast(left, _INTS), builder.bitcast(right, _INTS))
    return builder.bitcast(both, _FLOATS)


@operation(types.uint64, _LANES, _LANES)
def same_bits(builder: Any, left: Any, right: Any) -> Any:
    """A bit for each lane in which they agree."""
    same = builder.icmp_signed("==", builder.bitcast(left, _INTS), builder.bitcast(right, _INTS))
    return builder.zext(builder.bitcast(same, ir.IntType(WIDTH)), ir.IntType(64))


@operation(_LANES, _LANES, _LANES)
def minimum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


@operation(_LANES, _LANES, _LANES)
def maximum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@operation(types.float32, _LANES)
def least(builder: Any, lanes: Any) -> Any:
    name = f"vector.reduce.fmin.v{WIDTH}f32"
    return call_llvm(builder, name, ir.FloatType(), lanes, flags=("nnan",))


@operation(types.float32, _LANES)
def total(builder: Any, lanes: Any) -> Any:
    name, zero = f"vector.reduce.fadd.v{WIDTH}f32", ir.FloatType()(0)
    return call_llvm(builder, name, ir.FloatType(), zero, lanes, flags=("reassoc",))


@operation(_LANES, _LANES)
def log(builder: Any, lanes: Any) -> Any:
    """The natural logarithm, to 2e-5. Zero gives about −88, so that 0·ln 0 comes out as 0."""
    # Read as a whole number, a float's bits join its logarithms at the powers of two by lines.
    bits = builder.bitcast(lanes, _INTS)
    above_one = builder.sitofp(builder.sub(bits, _ONE_BITS), _FLOATS)
    mantissa = builder.or_(builder.and_(bits, _INTS([2**23 - 1] * WIDTH)), _ONE_BITS)
    bulge = _polynomial(builder, _BULGE_SERIES, builder.bitcast(mantissa, _FLOATS))
    return _times_plus(builder, above_one, _FLOATS([math.log(2) / 2**23] * WIDTH), bulge)


@operation(_LANES, _LANES)
def power_of_two(builder: Any, lanes: Any) -> Any:
    """For powers from −125 to 0."""
    whole = builder.fptosi(builder.fsub(lanes, _FLOATS([0.5] * WIDTH)), _INTS)
    fraction = builder.fsub(lanes, builder.sitofp(whole, _FLOATS))
    bits = builder.bitcast(_polynomial(builder, _POWER_SERIES, fraction), _INTS)
    return builder.bitcast(builder.add(bits, builder.shl(whole, _MANTISSA_BITS)), _FLOATS)


def _define(symbol: Any, instruction: str) -> None:
    @operation(_LANES, _LANES, _LANES)
    def apply(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, instruction)(left, right, flags=_FUSE)

    overload(symbol)(
        lambda left, right: (lambda left, right: apply(left, right)) if left == _LANES else None
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@helper
def index_of_least(table: Floats, row: int, count: int) -> int:
    """The first column with the row's least value, in the lanes that `count` columns take up."""
    lowest = load(table, row, 0)
    for column in range(WIDTH, count, WIDTH):
        lowest = minimum(lowest, load(table, row, column))
    lowest, index = splat(least(lowest)), 0
    for column in range((count - 1) & -WIDTH, -1, -WIDTH):
        found = same_bits(load(table, row, column), lowest)
        index = column + trailing_zeros(found) if found else index
    return index
