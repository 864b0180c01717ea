"""What callers pass as documents."""

from collections.abc import Iterable, Mapping
from typing import Any

from cdc_stream.errors import CdcError

Document = str | Mapping[str, Any]
"""A text, or a record with the fields that a line of JSON would have."""
Vectors = Iterable[Iterable[float]]
"""A matrix or a list of lists, with a row for each document."""


def listed(documents: Iterable[Document]) -> list[Any]:
    if isinstance(documents, str | bytes | Mapping):
        raise CdcError("give a list of documents; for one document, put it in a list")
    if getattr(documents, "ndim", 1) != 1:  # iterating a DataFrame would give its column names
        raise CdcError(
            "give one column of texts, such as table['text'], or table.to_dict('records')"
        )
    return [value if type(value) is str else _plain(value) for value in documents]


def _plain(value: object) -> object:
    if isinstance(value, Mapping):  # pandas' NA cannot even be compared
        return {k: None if type(v).__name__ == "NAType" else v for k, v in value.items()}
    if isinstance(value, str):
        return str(value)
    if value is None or str(value) in ("nan", "<NA>"):  # pandas' missing values
        return ""
    raise CdcError(f"a document is a text or a mapping, not {type(value).__name__}")
