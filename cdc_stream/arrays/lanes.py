"""Several values a step: sixteen float32 as one numba type, and eight bytes as one number.

LLVM maps the type to whatever vector registers the machine has. Left to itself it would keep
`np.log` scalar, and would spend more on loop set-up than on the work for a few dozen clusters.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from cdc_stream.arrays.jit import Floats

WIDTH = 16

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTS = ir.VectorType(ir.IntType(32), WIDTH)
_FUSE = ("contract",)
_SQRT_HALF_BITS = 0x3F3504F3

# ln(1 + f) / f for 1 + f in [√½, √2], highest power first: a Chebyshev fit, good to 1e-6.
_LOG_SERIES = (0.11657806, -0.1857384, 0.20525444, -0.24920336, 0.33313563, -0.50000877, 1.000001)


def zero_table(rows: int, columns: int) -> Floats:
    """A float32 table whose rows are padded to whole lanes and start on a cache line."""
    padded = -(-columns // WIDTH) * WIDTH
    cells = np.zeros(rows * padded + WIDTH, np.float32)
    skip = -cells.ctypes.data % (WIDTH * 4) // 4
    return cells[skip : skip + rows * padded].reshape(rows, padded)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))
_intrinsic: Callable[[Callable[..., Any]], Any] = intrinsic


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    table = context.make_array(kind)(context, builder, arguments[0])
    cell = cgutils.get_item_pointer(context, builder, kind, table, list(arguments[1:3]))
    return builder.bitcast(cell, _FLOATS.as_pointer())


@_intrinsic
def load(_: Any, table: Any, row: Any, column: Any) -> Any:
    """table[row, column : column + WIDTH]"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _LANES(table, types.intp, types.intp), emit


@_intrinsic
def store(_: Any, table: Any, row: Any, column: Any, lanes: Any) -> Any:
    """table[row, column : column + WIDTH] = lanes"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=4)

    return types.void(table, types.intp, types.intp, _LANES), emit


@_intrinsic
def splat(_: Any, value: Any) -> Any:
    """The same value in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_FLOATS(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INTS(None))

    return _LANES(types.float32), emit


@_intrinsic
def log(_: Any, lanes: Any) -> Any:
    """The natural logarithm. Zero gives about −88, so that 0·ln 0 comes out as 0."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def times_plus(a: Any, b: Any, c: Any) -> Any:
            return builder.fadd(builder.fmul(a, b, flags=_FUSE), c, flags=_FUSE)

        bits = builder.bitcast(arguments[0], _INTS)
        mantissa_bits = _INTS([23] * WIDTH)
        exponent = builder.ashr(builder.sub(bits, _INTS([_SQRT_HALF_BITS] * WIDTH)), mantissa_bits)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, mantissa_bits)), _FLOATS)
        fraction = builder.fsub(mantissa, _FLOATS([1.0] * WIDTH))
        series = _FLOATS([_LOG_SERIES[0]] * WIDTH)
        for coefficient in _LOG_SERIES[1:]:
            series = times_plus(series, fraction, _FLOATS([coefficient] * WIDTH))
        whole = builder.fmul(builder.sitofp(exponent, _FLOATS), _FLOATS([math.log(2)] * WIDTH))
        return times_plus(series, fraction, whole)

    return _LANES(_LANES), emit


@_intrinsic
def eight_bytes(_: Any, data: Any, at: Any) -> Any:
    """data[at : at + 8] as one number, the first byte lowest."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.gep(
            context.make_array(data)(context, builder, arguments[0]).data, arguments[1:]
        )
        return builder.load(builder.bitcast(first, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(data, types.intp), emit


@_intrinsic
def trailing_zeros(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.uint64(types.uint64), emit


def _define(symbol: Any, instruction: str) -> None:
    @_intrinsic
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
