"""Which of a folder's files are read. Only those that are hidden or our own go unsaid."""

from collections import Counter
from pathlib import Path

from cdc_stream.errors import CdcError
from cdc_stream.transport.formats.passed_over import report, unknown_kind
from cdc_stream.transport.paths import Written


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
            if kind := unknown_kind(file):
                others[kind] += 1
            elif not file.is_file() and file.exists():  # a pipe, or a link to a folder
                others["not a plain file"] += 1
            else:
                files.append(file)
    report(path, len(files), others)
    return [
        (file, "/".join(file.parts[len(path.parts) :]).encode(errors="replace").decode())
        for file in sorted(files, key=lambda file: file.parts)
    ]
