"""Single machine operations that numba has no name for."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

CACHE_LINE = 64

operation: Callable[[Callable[..., Any]], Any] = intrinsic


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any, flags: Any = ()) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, arguments, fastmath=flags)


def _row(context: Any, builder: Any, kind: Any, array: Any, number: Any) -> Any:
    array = context.make_array(kind)(context, builder, array)
    first = builder.bitcast(array.data, cgutils.voidptr_t)
    return builder.gep(first, [builder.mul(number, builder.extract_value(array.strides, 0))])


@operation
def eight_bytes(_: Any, data: Any, at: Any) -> Any:
    """data[at : at + 8] as one number, the first byte lowest."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.gep(
            context.make_array(data)(context, builder, arguments[0]).data, arguments[1:]
        )
        return builder.load(builder.bitcast(first, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(data, types.intp), emit


@operation
def copy_bytes(_: Any, target: Any, to: Any, source: Any, at: Any, count: Any) -> Any:
    """Copy `count` bytes, from the start of row `at` of the source to that of row `to`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        into = _row(context, builder, target, *arguments[0:2])
        out_of = _row(context, builder, source, *arguments[2:4])
        cgutils.raw_memcpy(builder, into, out_of, arguments[4], 1)

    return types.void(target, types.intp, source, types.intp, types.intp), emit


@operation
def prefetch(_: Any, array: Any, row: Any, offset: Any) -> Any:
    """Start to bring the byte at this offset of a row into the cache. Any address is safe."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.gep(_row(context, builder, array, *arguments[:2]), arguments[2:])
        read_keep_data = map(ir.IntType(32), (0, 3, 1))
        call_llvm(builder, "prefetch.p0", ir.VoidType(), address, *read_keep_data)

    return types.void(array, types.intp, types.intp), emit


@operation
def trailing_zeros(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.uint64), emit
