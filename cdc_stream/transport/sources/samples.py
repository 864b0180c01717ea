"""A few of a file's records, by which a later export is seen to repeat them.

They are those with the least hashes, so they are the same wherever they lie in the file.
"""

from contextlib import suppress
from heapq import nsmallest
from operator import itemgetter

from pydantic_core import PydanticSerializationError, to_json
from xxhash import xxh3_64_intdigest

from cdc_stream.errors import BadRecordError
from cdc_stream.settings import Settings
from cdc_stream.transport.decoding.fields import BY_NAME, make_plan
from cdc_stream.transport.formats.blocks import Block

_SAMPLES = 32


def record_hashes(block: Block, settings: Settings) -> set[int]:
    """Of the text with its id or time, as other cells change between exports; else of it all."""
    with suppress(BadRecordError, PydanticSerializationError, LookupError, TypeError):
        plan = make_plan(
            dict.keys(block.values[0]), settings, layout=block.origins[0].layout or BY_NAME
        )
        lasting = itemgetter(*(path[0] for path in (plan.id or plan.time, *plan.texts) if path))
        return set(map(xxh3_64_intdigest, map(to_json, map(lasting, block.values))))
    return set(map(xxh3_64_intdigest, block.raws))


def sampled(samples: list[int], block: Block, settings: Settings) -> list[int]:
    return nsmallest(_SAMPLES, record_hashes(block, settings).union(samples))
