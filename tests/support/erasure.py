"""A document to erase, and the search of a state for what is left of it."""

import re
from contextlib import suppress
from pathlib import Path

import zstandard

from tests.support.state import cells

SECRET = {
    "id": "quokka-7",
    "text": "Wombat numbat bilby complaint. Planets orbit\n\n-- \nDunnart Potoroo",
    "customer": "bandicoot",
}
WORDS = re.compile(rb"quokka|wombat|numbat|bilby|planets|dunnart|potoroo|bandicoot", re.IGNORECASE)


def traces(state):
    """In the raw file and in every key and value, unpacked too."""
    found = [
        part
        for hash_ in cells(state).values()
        for k, v in hash_.items()
        for part in (k.encode(), v)
    ]
    for value in list(found):
        with suppress(zstandard.ZstdError):
            found.append(zstandard.decompress(value))
    if "://" not in str(state):
        found += [path.read_bytes() for path in Path(state).parent.glob(Path(state).name + "*")]
    return {word.lower() for value in found for word in WORDS.findall(value)}
