"""Single machine operations that numba has no name for."""

import functools
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

CACHE_LINE = 64

GIVEN = None
"""In place of a type: an array, or a value that is taken as it comes."""


def operation(result: Any, *kinds: Any) -> Callable[[Callable[..., Any]], Any]:
    """Let kernels call a function that emits LLVM code from a builder and values of these types."""

    def define(emit: Callable[..., Any]) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def opened(kind: Any, value: Any) -> Any:
                is_array = isinstance(kind, types.Array)
                return context.make_array(kind)(context, builder, value) if is_array else value

            return emit(builder, *map(opened, signature.args, values, strict=True))

        @functools.wraps(emit)
        def typed(_: Any, *given: Any) -> Any:
            pairs = zip(kinds, given, strict=True)
            return result(*(own if kind is GIVEN else kind for kind, own in pairs)), lower

        return intrinsic(typed)

    return define


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any, flags: Any = ()) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = builder.module.declare_intrinsic(f"llvm.{name}", fnty=kind)
    return builder.call(function, arguments, fastmath=flags)


def row_start(builder: Any, array: Any, row: Any) -> Any:
    first = builder.bitcast(array.data, ir.IntType(8).as_pointer())
    return builder.gep(first, [builder.mul(row, builder.extract_value(array.strides, 0))])


@operation(types.void, GIVEN, types.intp, GIVEN, types.intp, types.intp)
def copy_bytes(builder: Any, target: Any, to: Any, source: Any, at: Any, count: Any) -> None:
    """Copy `count` bytes, from the start of row `at` of the source to that of row `to`."""
    into, out_of = row_start(builder, target, to), row_start(builder, source, at)
    call_llvm(builder, "memcpy.p0.p0.i64", ir.VoidType(), into, out_of, count, ir.IntType(1)(0))


@operation(types.void, GIVEN, types.intp, types.intp)
def prefetch(builder: Any, array: Any, row: Any, offset: Any) -> None:
    """Start to bring the byte at this offset of a row into the cache. Any address is safe."""
    address = builder.gep(row_start(builder, array, row), [offset])
    read_keep_data = map(ir.IntType(32), (0, 3, 1))
    call_llvm(builder, "prefetch.p0", ir.VoidType(), address, *read_keep_data)


@operation(types.int64, types.uint64)
def trailing_zeros(builder: Any, value: Any) -> Any:
    return builder.cttz(value, ir.IntType(1)(0))
