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
from numba.core import cgutils
from numba.extending import models, overload, register_model

from cdc_stream.arrays.growing import aligned_zeros
from cdc_stream.arrays.jit import Floats, helper
from cdc_stream.arrays.machine import call_llvm, operation, trailing_zeros

WIDTH = 16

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
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    table = context.make_array(kind)(context, builder, arguments[0])
    cell = cgutils.get_item_pointer(context, builder, kind, table, list(arguments[1:3]))
    return builder.bitcast(cell, _FLOATS.as_pointer())


def _spread(builder: Any, kind: Any, value: Any) -> Any:
    first = builder.insert_element(kind(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTS(None))


def _as_number(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(WIDTH)), ir.IntType(64))


def _times_plus(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return builder.fadd(builder.fmul(a, b, flags=_FUSE), c, flags=_FUSE)


def _polynomial(builder: Any, coefficients: tuple[float, ...], x: Any) -> Any:
    value = _FLOATS([coefficients[0]] * WIDTH)
    for coefficient in coefficients[1:]:
        value = _times_plus(builder, value, x, _FLOATS([coefficient] * WIDTH))
    return value


@operation
def load(_: Any, table: Any, row: Any, column: Any) -> Any:
    """table[row, column : column + WIDTH]. Lanes carry the bits of an int32 unchanged."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _LANES(table, types.intp, types.intp), emit


@operation
def store(_: Any, table: Any, row: Any, column: Any, lanes: Any) -> Any:
    """table[row, column : column + WIDTH] = lanes"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=4)

    return types.void(table, types.intp, types.intp, _LANES), emit


@operation
def splat(_: Any, value: Any) -> Any:
    """The same float, or the bits of the same int32, in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(builder, _FLOATS, builder.bitcast(arguments[0], ir.FloatType()))

    return _LANES(value if value == types.int32 else types.float32), emit


@operation
def pushed(_: Any, front: Any, lanes: Any, lost: Any) -> Any:
    """A lane of `front`, then the lanes without lane number `lost`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        order = _INTS([0, *range(WIDTH, 2 * WIDTH - 1)])
        shifted = builder.shuffle_vector(arguments[0], arguments[1], order)
        last = _spread(builder, _INTS, arguments[2])
        moves = builder.icmp_signed("<=", _INTS(list(range(WIDTH))), last)
        return builder.select(moves, shifted, arguments[1])

    return _LANES(_LANES, _LANES, types.int32), emit


@operation
def same_bits(_: Any, left: Any, right: Any) -> Any:
    """A bit for each lane in which they agree."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        same = builder.icmp_signed("==", *(builder.bitcast(side, _INTS) for side in arguments))
        return _as_number(builder, same)

    return types.uint64(_LANES, _LANES), emit


@operation
def count_above(_: Any, lanes: Any, bits: Any) -> Any:
    """How many lanes, read as int32, are greater than `bits`. Positive floats sort alike."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        floor = _spread(builder, _INTS, arguments[1])
        above = builder.icmp_signed(">", builder.bitcast(arguments[0], _INTS), floor)
        return builder.ctpop(_as_number(builder, above))

    return types.int64(_LANES, types.int32), emit


@operation
def minimum(_: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *arguments), *arguments)

    return _LANES(_LANES, _LANES), emit


@operation
def maximum(_: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return _LANES(_LANES, _LANES), emit


@operation
def least(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = f"vector.reduce.fmin.v{WIDTH}f32"
        return call_llvm(builder, name, ir.FloatType(), *arguments, flags=("nnan",))

    return types.float32(_LANES), emit


@operation
def total(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name, zero = f"vector.reduce.fadd.v{WIDTH}f32", ir.FloatType()(0)
        return call_llvm(builder, name, ir.FloatType(), zero, *arguments, flags=("reassoc",))

    return types.float32(_LANES), emit


@operation
def log(_: Any, lanes: Any) -> Any:
    """The natural logarithm, to 2e-5. Zero gives about −88, so that 0·ln 0 comes out as 0."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        # Read as a whole number, a float's bits join its logarithms at the powers of two by lines.
        bits = builder.bitcast(arguments[0], _INTS)
        above_one = builder.sitofp(builder.sub(bits, _ONE_BITS), _FLOATS)
        mantissa = builder.or_(builder.and_(bits, _INTS([2**23 - 1] * WIDTH)), _ONE_BITS)
        bulge = _polynomial(builder, _BULGE_SERIES, builder.bitcast(mantissa, _FLOATS))
        return _times_plus(builder, above_one, _FLOATS([math.log(2) / 2**23] * WIDTH), bulge)

    return _LANES(_LANES), emit


@operation
def power_of_two(_: Any, lanes: Any) -> Any:
    """For powers from −125 to 0."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = builder.fptosi(builder.fsub(arguments[0], _FLOATS([0.5] * WIDTH)), _INTS)
        fraction = builder.fsub(arguments[0], builder.sitofp(whole, _FLOATS))
        bits = builder.bitcast(_polynomial(builder, _POWER_SERIES, fraction), _INTS)
        return builder.bitcast(builder.add(bits, builder.shl(whole, _MANTISSA_BITS)), _FLOATS)

    return _LANES(_LANES), emit


def _define(symbol: Any, instruction: str) -> None:
    @operation
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments, flags=_FUSE)

        return _LANES(_LANES, _LANES), emit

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
