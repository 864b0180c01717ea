"""Making a file, and reading it as far as its documents, with no clustering."""

import csv
import io
import os
import tarfile
import threading
import zipfile
from dataclasses import dataclass
from datetime import UTC, datetime

from cdc_stream.settings import Settings
from cdc_stream.transport.decoding.decoder import Decoded, Decoder
from cdc_stream.transport.formats.detect import read_blocks
from cdc_stream.transport.sources.files import to_chunk

NOW = 1_800_000_000
TEXTS = [
    "Refund for the double charge is late",
    "My parcel never arrived, tracking is stuck",
    "The password reset link has expired",
]


@dataclass
class Read:
    ids: list
    texts: list
    times: list
    """In ISO form to the minute; None for the time of arrival."""
    unreadable_times: int
    rejected: list
    raws: list


def read(name, content, *, piped=False, document=None, **options):
    settings, decoded, rejected, raws = Settings.of(options), Decoded(), [], []
    data, decoder = content.encode() if isinstance(content, str) else content, Decoder(settings)
    with _pipe(data) if piped else io.BufferedReader(io.BytesIO(data), 1 << 18) as stream:
        for block in read_blocks(stream, name, settings, document=document):
            if block.raws:
                chunk = to_chunk(block, len(raws))
                reasons = decoder.decode(chunk, (), NOW, decoded)
                rejected += [f"{chunk.location(at)}: {reason}" for at, reason in reasons.items()]
                raws += block.raws
    times = [None if time == NOW else minute(time) for time in decoded.times]
    return Read(decoded.ids, decoded.texts, times, decoded.unreadable_times, rejected, raws)


def minute(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()[:16]


def table(header, rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([header, *rows])
    return text.getvalue()


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def zipped(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tarred(name, content):
    entry = tarfile.TarInfo(name)
    entry.size = len(content)
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:gz", compresslevel=6) as archive:
        archive.addfile(entry, io.BytesIO(content))
    return stream.getvalue()


def _pipe(data):
    reading, writing = os.pipe()

    def write():
        with open(writing, "wb") as stream:
            stream.write(data)

    threading.Thread(target=write, daemon=True).start()
    return open(reading, "rb", 1 << 18)
