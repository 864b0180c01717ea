"""The files of a folder or an archive that are not read. None is left out unsaid."""

import logging
from collections import Counter
from pathlib import PurePath

from cdc_stream.errors import CdcError
from cdc_stream.transport.formats.detect import BY_SUFFIX, suffix_of

_log = logging.getLogger(__name__)


def unknown_kind(path: PurePath) -> str | None:
    """Its suffix, if that is of no format here. One with digits may be a rotated log's."""
    is_unknown = suffix_of(path.name) not in BY_SUFFIX and path.suffix[1:].isalpha()
    return path.suffix.lower() if is_unknown else None


def report(place: object, read: int, others: Counter[str]) -> None:
    if not read:
        raise CdcError(f"{place} holds no file that can be read: {' '.join(BY_SUFFIX)}")
    if count := others.total():
        commonest = sorted(others.items(), key=lambda item: (-item[1], item[0]))[:10]
        kinds = ", ".join(f"{kind}: {number:,}" for kind, number in commonest)
        noun = "file" if count == 1 else "files"
        _log.warning("%s: passing over %d %s that cannot be read (%s)", place, count, noun, kinds)
