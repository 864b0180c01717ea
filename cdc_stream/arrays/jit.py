"""How kernels are compiled, and the array types that they take."""

import contextlib
import pkgutil
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite.binding import parse_assembly
from numba.core import caching
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Hashes = NDArray[np.uint64]
Flags = NDArray[np.bool_]

# Casts for kernels, typed as the Python numbers that they stand for there.
int32 = cast(Callable[[Any], int], np.int32)
int64 = cast(Callable[[Any], int], np.int64)
float32 = cast(Callable[[Any], float], np.float32)

# Kernels allocate nothing, so reference counting is off: it would dominate the small helpers.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


# Kernels in other files compile these in, and numba would not notice a change to them.
_SHARED = (
    "arrays/jit arrays/lanes arrays/machine arrays/numbering stories/state"
    " clustering/information/divergence text/characters text/encoded text/extents text/figures"
    " text/layout text/marks text/phrases text/reversals"
).split()
_SHARED_STAMP = xxh3_64_hexdigest(
    b"".join(pkgutil.get_data("cdc_stream", f"{name}.py") or b"" for name in _SHARED)
)

_kernels: list[Any] = []


def _read_only(locator: type) -> type:
    return type(locator.__name__, (locator,), {"ensure_cache_path": lambda self: None})


class _Locations(caching.CompileResultCacheImpl):  # type: ignore[misc]
    # numba fails where it can write no folder. One that was filled beforehand can still be read.
    _locator_classes = (
        *caching.CompileResultCacheImpl._locator_classes,
        *map(_read_only, (caching.UserProvidedCacheLocator, caching.InTreeCacheLocator)),
    )

    def reduce(self, result: Any) -> Any:
        # The last part serves only to link it into other code, and loading that imports SciPy.
        return *super().reduce(result)[:-1], ()


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Locations

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import its whole compiler, which takes longer than a small run.
        with contextlib.suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        # numba also stores the code in a form for linking, and reading that is half of a load.
        # A kernel is linked into no other, so the name of its entry is all that is needed.
        entry = result.fndesc.llvm_cpython_wrapper_name
        result.library._shared_module = parse_assembly(f'@"{entry}" = global i8 0')
        with contextlib.suppress(OSError):  # a folder that is read-only, or full
            super().save_overload(signature, result)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), _SHARED_STAMP


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a loop that only Python calls. It releases the GIL and is cached on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    compiled._cache = _Cache(function)
    _kernels.append(compiled)
    return cast(Function, compiled)


def cached_signatures(compiled: Any) -> list[Any]:
    with contextlib.suppress(OSError):
        keys = compiled._cache._cache_file._load_index()
        target = compiled.targetctx.codegen()
        return [key[0][0] for key in keys if key == compiled._cache._index_key(key[0][0], target)]
    return []


def load_kernels(until: Callable[[], bool]) -> None:
    """From the cache, by a thread that would otherwise wait. It compiles none."""
    for compiled in _kernels:
        if until():
            return
        for signature in cached_signatures(compiled):
            compiled.compile(signature)


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call. A real call would copy every array's header."""
    options = {"no_cpython_wrapper": True, "forceinline": True, **_OPTIONS}
    return cast(Function, numba.njit(**options)(function))


@helper
def mix(state: np.uint64, value: np.uint64) -> np.uint64:
    """Fold a value into a 64-bit hash. Order matters."""
    state = (state ^ value) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return state ^ (state >> np.uint64(29))
