"""zip and tar. An archive of one file is that file, and one of several is read as a folder is."""

import tarfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import IO

from cdc_stream.errors import CdcError
from cdc_stream.transport.formats.blocks import Block
from cdc_stream.transport.formats.compression import check_ratio, guarded
from cdc_stream.transport.formats.detect import read_file
from cdc_stream.transport.formats.file import File, Stream
from cdc_stream.transport.formats.passed_over import report, unknown_kind

MAX_MEMBERS = 250_000

_WORKBOOKS = ("xl/workbook.xml", "xl/workbook.bin")
_OTHER_OFFICE = {
    "word/document.xml": "a Word document: save it as text or HTML",
    "ppt/presentation.xml": "a PowerPoint file: save its outline as text",
    "Index/Document.iwa": "a Numbers, Pages or Keynote file: export it as Excel, CSV or text",
    "mimetype": "an OpenDocument or EPUB file that is no spreadsheet: save it as text or HTML",
}

Members = dict[str, Callable[[], IO[bytes] | None]]


def read_zip(file: File) -> Iterator[Block]:
    stream = file.seekable()
    try:
        archive = zipfile.ZipFile(stream)
        entries = {entry.filename: entry for entry in archive.infolist() if not entry.is_dir()}
        size = sum(entry.file_size for entry in archive.infolist())
        kind = archive.open("mimetype").read(100) if "mimetype" in entries else b""
        if b"opendocument.spreadsheet" in kind or any(name in entries for name in _WORKBOOKS):
            from cdc_stream.transport.formats.sheets import read_zipped_workbook

            yield from read_zipped_workbook(file, stream, archive, size)
            return
        for name, what in _OTHER_OFFICE.items():
            if name in entries:
                raise CdcError(f"{file.name} is {what}")
        if any(entry.flag_bits & 1 for entry in entries.values()):
            raise CdcError(f"{file.name} is locked with a password: unpack it first")
        # The library reads no more of a member than the index says it has.
        check_ratio(file.name, stream.seek(0, 2), size)
        yield from _read(file, {name: partial(archive.open, name) for name in entries})
    except (zipfile.BadZipFile, NotImplementedError) as error:
        raise CdcError(f"{file.name} is a damaged or unusual ZIP file: {error}") from None


def read_tar(file: File) -> Iterator[Block]:
    try:
        with tarfile.open(fileobj=file.seekable(), mode="r:") as archive:
            entries = [entry for entry in archive if entry.isfile() and not entry.issparse()]
            yield from _read(file, {e.name: partial(archive.extractfile, e) for e in entries})
    except tarfile.TarError as error:
        raise CdcError(f"{file.name} is a damaged tar file: {error}") from None


def _read(file: File, members: Members) -> Iterator[Block]:
    if file.in_archive:
        raise CdcError(f"{file.name} is an archive inside an archive: unpack the outer one first")
    if len(members) > MAX_MEMBERS:
        raise CdcError(f"{file.name} holds over {MAX_MEMBERS:,} files: unpack it first")
    paths = {name: PurePosixPath(name) for name in members}
    visible = [
        name
        for name, path in sorted(paths.items(), key=lambda item: item[1].parts)
        if not any(part.startswith((".", "__MACOSX")) for part in path.parts)
    ]
    is_alone = len(visible) == 1
    kinds = {name: None if is_alone else unknown_kind(paths[name]) for name in visible}
    names = [name for name, kind in kinds.items() if not kind]
    report(file.name, len(names), Counter(filter(None, kinds.values())))
    folder = f"{file.document}/" if file.document else ""  # another may have the same names
    for name in names:
        place = f"{file.name}/{name}".encode(errors="replace").decode()
        path = f"{folder}{paths[name]}".encode(errors="replace").decode()
        document = file.document if is_alone else path
        try:
            yield from read_file(place, partial(_member, file, place, document, members[name]))
        except CdcError as error:
            if is_alone:
                raise
            yield Block.of_error(place, error)


def _member(
    archive: File, place: str, document: str | None, extract: Callable[[], IO[bytes] | None]
) -> File:
    def opened() -> Stream:
        stream = extract()
        assert stream is not None  # only regular files are listed
        return guarded(stream, place)

    return File(place, archive.settings, opened(), opened, document, True, in_archive=True)
