"""What scikit-learn expects of an estimator, without its import, which takes a second."""

import functools
import importlib
import inspect
import sys
from typing import Any, Literal, Self

from numpy.typing import NDArray

from cdc_stream.errors import CdcError

_CONTAINERS = ("default", "pandas", "polars")


class InvalidError(CdcError, ValueError):
    """A parameter or the input is wrong. scikit-learn's callers catch a ValueError."""


class NotFittedError(CdcError, ValueError, AttributeError):
    """What `not_fitted` gives is also scikit-learn's error of this name, if that is installed."""

    def __reduce__(self) -> tuple[Any, ...]:
        return not_fitted, ()


def not_fitted() -> Exception:
    return _not_fitted_type()("call fit or partial_fit first")


@functools.cache
def _not_fitted_type() -> type[Exception]:
    try:
        from sklearn import exceptions
    except ImportError:
        return NotFittedError
    return type("NotFittedError", (NotFittedError, exceptions.NotFittedError), {})


class Estimator:
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        if unknown := sorted(params.keys() - self.get_params().keys()):
            raise InvalidError(f"{type(self).__name__} has no parameter {', '.join(unknown)}")
        vars(self).update(params)
        return self

    def set_output(
        self, *, transform: Literal["default", "pandas", "polars"] | None = None
    ) -> Self:
        """Choose what `transform` and `fit_transform` return."""
        if transform not in (None, *_CONTAINERS):
            raise InvalidError(f"transform: give one of {', '.join(_CONTAINERS)}")
        if transform:
            self._sklearn_output_config = {"transform": transform}  # `clone` copies this name
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = [
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name].default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def _contained(self, values: NDArray[Any], columns: list[str], given: object) -> Any:
        sklearn = sys.modules.get("sklearn")
        usual = sklearn.get_config()["transform_output"] if sklearn else "default"
        container = getattr(self, "_sklearn_output_config", {}).get("transform", usual)
        if container == "default":
            return values
        library = importlib.import_module(container)
        if container == "polars":
            return library.DataFrame(values, schema=columns, orient="row")
        index = given.index if isinstance(given, library.Series) else None
        return library.DataFrame(values, index, columns)
