"""Streaming document clustering by narrow word contexts."""

import importlib
from typing import TYPE_CHECKING, Any

from cdc_stream.errors import CdcError

if TYPE_CHECKING:
    from cdc_stream.library.estimator import ContextClusterer
    from cdc_stream.library.stream import StreamClusterer
    from cdc_stream.messages import Assignment

__all__ = ["Assignment", "CdcError", "ContextClusterer", "StreamClusterer"]

# Imported at first use, so that the command line starts without numba.
_HOMES = {
    "Assignment": "messages",
    "ContextClusterer": "library.estimator",
    "StreamClusterer": "library.stream",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cdc_stream' has no attribute '{name}'")
    return getattr(importlib.import_module(f"cdc_stream.{_HOMES[name]}"), name)
