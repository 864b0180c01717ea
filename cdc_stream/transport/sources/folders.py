"""Which of a folder's files are read. None is left out unsaid, unless it is hidden or our own."""

import logging
from collections import Counter
from pathlib import Path

from cdc_stream.errors import CdcError
from cdc_stream.transport.formats.detect import BY_SUFFIX, suffix_of
from cdc_stream.transport.paths import Written

_log = logging.getLogger(__name__)


def list_files(path: Path, written: Written) -> list[tuple[Path, str | None]]:
    """Each with its path inside the folder, or the one file that is named. What cannot be opened
    is listed too, so that it becomes a dead letter."""
    if not path.is_dir():
        if not path.exists():
            raise CdcError(f"{path}: there is no such file or folder")
        return [(path, None)]
    files, others = list[Path](), Counter[str]()
    for folder, folders, names in path.walk(on_error=lambda e: files.append(Path(e.filename))):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for file in (folder / name for name in names if not name.startswith(".")):
            if written.passes_over(file):
                continue
            if suffix_of(file.name) not in BY_SUFFIX and file.suffix[1:].isalpha():
                others[file.suffix.lower()] += 1
            elif not file.is_file() and file.exists():  # a pipe, or a link to a folder
                others["not a plain file"] += 1
            else:
                files.append(file)
    if not files:
        raise CdcError(f"{path} holds no file that can be read: {' '.join(BY_SUFFIX)}")
    if count := others.total():
        commonest = sorted(others.items(), key=lambda item: (-item[1], item[0]))[:10]
        kinds = ", ".join(f"{kind}: {number:,}" for kind, number in commonest)
        noun = "file" if count == 1 else "files"
        _log.warning("%s: passing over %d %s that cannot be read (%s)", path, count, noun, kinds)
    return [
        (file, "/".join(file.parts[len(path.parts) :]).encode(errors="replace").decode())
        for file in sorted(files, key=lambda file: file.parts)
    ]
