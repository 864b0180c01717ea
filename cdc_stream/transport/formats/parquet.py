"""Parquet. A row is read as the JSON record that it would be."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from cdc_stream.errors import CdcError
from cdc_stream.transport.formats.blocks import BLOCK_RECORDS, Block, in_blocks
from cdc_stream.transport.formats.file import File
from cdc_stream.transport.formats.survey import surveyed
from cdc_stream.transport.formats.values import Record, json_values, sized

MAX_GROUP_BYTES = 2_000_000_000
"""Unpacked. A file may have any number of row groups, and one is in memory at a time."""


def read_parquet(file: File) -> Iterator[Block]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise CdcError(
            f"{file.name} is Parquet, which needs pyarrow: install the `parquet` extra"
        ) from None
    try:
        table = pyarrow.parquet.ParquetFile(file.seekable(), pre_buffer=False)
        for group in map(table.metadata.row_group, range(table.num_row_groups)):
            if group.total_byte_size > MAX_GROUP_BYTES:
                raise CdcError(
                    f"{file.name} has a row group of over {MAX_GROUP_BYTES:,} bytes unpacked: "
                    "write it with smaller groups"
                )
        yield from surveyed(file, lambda: in_blocks(_records(table, file.limit)), "row")
    except (pyarrow.ArrowException, OverflowError) as error:
        raise CdcError(f"{file.name} is a damaged or unusual Parquet file: {error}") from None


def _records(table: Any, limit: int) -> Iterator[Record]:
    import pyarrow

    # Python's times have no nanoseconds, and pandas writes them.
    schema = pyarrow.schema(
        field.with_type(pyarrow.timestamp("us", field.type.tz))
        if pyarrow.types.is_timestamp(field.type)
        else field
        for field in table.schema_arrow
    )
    number = 0
    for batch in table.iter_batches(BLOCK_RECORDS, use_threads=False):
        rows = (batch if batch.schema == schema else batch.cast(schema, safe=False)).to_pylist()
        raws = list(map(_raw, rows))
        for raw, value in zip(raws, json_values(raws), strict=True):
            yield sized(number := number + 1, raw, value, limit)


def _raw(row: dict[str, Any]) -> bytes:
    try:
        return to_json(row, inf_nan_mode="null", fallback=str)
    except PydanticSerializationError:  # a binary column that is not text
        return to_json(row, inf_nan_mode="null", fallback=str, bytes_mode="base64")
