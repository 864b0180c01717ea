"""Finding the documents inside JSON that wraps them, as an API's reply does."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic_core import to_json

from cdc_stream.errors import BadRecordError, CdcError
from cdc_stream.settings import Settings
from cdc_stream.transport.decoding import names
from cdc_stream.transport.decoding.columns import MAX_DEPTH, PROSE_WORDS, columns_of, words_in
from cdc_stream.transport.decoding.fields import MISSING, Fields, Path, dotted, follow
from cdc_stream.transport.decoding.names import bare, plain
from cdc_stream.transport.formats.blocks import Block, in_blocks
from cdc_stream.transport.formats.file import File
from cdc_stream.transport.formats.headers import LABEL_WORDS
from cdc_stream.transport.formats.values import Record

ITSELF = "."
"""As --records: each value is a document, whatever lists it has."""

_JUDGED = 20
_CONTAINERS = frozenset(
    "data result results items records rows hits value values documents docs entries list objects"
    " children edges nodes elements content articles posts tickets issues cases messages statuses"
    " tweets conversations responses reviews feedback texts".split()
)
_PAGING = frozenset(
    "page pages perpage pagesize nextpage next nextcursor cursor hasmore offset startat total"
    " totalresults totalcount totalsize count pagination paging nextpagetoken".split()
)
_OWN_TEXTS = frozenset(("text", "body", "content", "selftext"))

_log = logging.getLogger(__name__)


def find_records(
    values: Sequence[Any], name: str, settings: Settings, *, is_alone: bool
) -> Path | None:
    """Where these values keep their documents; None if they are the documents themselves.
    One that `is_alone` is the whole of its file, and so more likely a wrapper."""
    if named := settings.records:
        return None if named == ITSELF else _named(values, named, name)
    objects = [value for value in values[:_JUDGED] if isinstance(value, dict)]
    lists: dict[Path, list[Any]] = {}
    for value in objects:
        for path, items in _lists(value, ()):
            lists.setdefault(path, []).extend(items[:_JUDGED])
    lists.pop(("text",), None)  # one text, in pieces
    lists = {path: items for path, items in lists.items() if not any(map(names.is_aside, path))}
    if not lists:
        return None
    wanted = settings.text_field
    found = [path for path, items in lists.items() if _are_documents(items, path, wanted)]
    if wanted and not found and _have(objects, wanted):
        return None
    filled = [path for path, items in lists.items() if items and isinstance(items[0], dict)]
    if not found and is_alone and len(filled) == 1 and not _own_texts(objects):
        return filled[0]
    if not found and not filled:  # a reply with nothing in it
        empty = [path for path, items in lists.items() if not items]
        found = [path for path in empty if bare(path[-1]) in _CONTAINERS][:1]
        found = found or empty[: _is_page(objects[0]) and not _own_texts(objects)]
    found = [path for path in found if _wraps(objects, path, lists[path], is_alone)]
    if len(found) > 1:
        raise CdcError(
            f"{name} has more than one list that could be the documents: choose with "
            f"--records from: {dotted(found[:20])}"
        )
    return next(iter(found), None)


def items_of(value: Any, path: Path) -> list[Any] | BadRecordError:
    items = follow(value, path) if isinstance(value, dict) else MISSING
    if isinstance(items, list):
        return as_records(items, (follow(value, (*path[:-1], "columns"))))
    if isinstance(items, dict):
        return keyed_records(items) or [items]
    return BadRecordError(f"there is no list of documents at {dotted([path])} (--records)")


def as_records(items: list[Any], header: Any = None) -> list[Any]:
    """The items as they are, unless they are a table's rows. Without `header`, the first is it."""
    if not (items and isinstance(items[0], list)):
        return items
    header, rows = (header, items) if isinstance(header, list) else (items[0], items[1:])
    is_header = all(isinstance(name, str) and len(words_in(name)) <= LABEL_WORDS for name in header)
    if not (header and is_header):
        return items
    return [
        dict(itertools.zip_longest(header, row))
        if isinstance(row, list) and len(row) <= len(header)
        else row
        for row in rows
    ]


def keyed_records(value: dict[str, Any]) -> list[Any]:
    """The records of an object that has them under their ids, or by column as pandas saves them."""
    parts = list(value.values())
    if len(parts) > 1 and all(isinstance(part, list) and len(part) > 1 for part in parts):
        if len(set(map(len, parts))) == 1 and not any(isinstance(p[0], dict | list) for p in parts):
            fields = Fields(value)
            rows = zip(*parts, strict=True) if fields.usual([*names.TEXTS, *names.IDS]) else ()
            return [dict(zip(value, row, strict=True)) for row in rows]
        return []
    if not parts or not all(isinstance(part, dict) and part for part in parts):
        return []
    keys = parts[0].keys()
    if all(key.isdecimal() for key in keys) and all(part.keys() == keys for part in parts):
        return [{name: part[key] for name, part in value.items()} for key in keys]
    is_alike = all(2 * len(keys & part.keys()) > len(keys) for part in parts[:_JUDGED])
    if len(parts) > 1 and is_alike and not Fields(value).usual(names.TEXTS):
        return [{"id": key} | part for key, part in value.items()]
    return []


def opened_pages(blocks: Iterator[Block], file: File) -> Iterator[Block]:
    """JSON Lines as they are, unless each line is a page of documents."""
    first = next((block for block in blocks if block.raws), None)
    if first is None:
        return
    blocks = itertools.chain([first], blocks)
    is_alone = len(first.raws) == 1 and len(file.start.strip()) <= len(first.raws[0]) + 3
    path = find_records(
        first.values, file.name, file.settings, is_alone=is_alone and not file.is_pipe
    )
    if path is None:
        yield from blocks
        return
    say_where(path, file)
    for block in blocks:
        yield from in_blocks(_page_records(block, path))


def say_where(path: Path, file: File) -> None:
    if not (file.settings.records or file.document):
        _log.info("%s: the documents are those in %s", file.name, dotted([path]))


def _page_records(block: Block, path: Path) -> Iterator[Record]:
    for line, raw, value in zip(block.lines, block.raws, block.values, strict=True):
        items = value if isinstance(value, BadRecordError) else items_of(value, path)
        if isinstance(items, BadRecordError):
            yield line, raw, items
        else:
            yield from ((line, to_json(item), item) for item in items)


def _named(values: Sequence[Any], named: str, name: str) -> Path:
    objects = [value for value in values[:_JUDGED] if isinstance(value, dict)]
    for value in objects:
        path = Fields(value).locate(named)
        if path and isinstance(follow(value, path), list | dict):
            return path
    paths = dict.fromkeys(path for value in objects for path, _ in _lists(value, ()))
    others = f"only at {dotted(list(paths)[:20])}" if paths else "nor any other"
    raise CdcError(f"--records {named}: {name} has no list there, {others}")


def _lists(value: dict[str, Any], path: Path) -> Iterator[tuple[Path, list[Any]]]:
    for name, item in itertools.islice(value.items(), 300):
        if isinstance(item, list):
            yield (*path, name), as_records(item[: _JUDGED + 1], value.get("columns"))
        elif isinstance(item, dict) and len(path) < MAX_DEPTH:
            yield from _lists(item, (*path, name))


def _have(records: list[dict[str, Any]], wanted: Sequence[str]) -> bool:
    paths = ((record, Fields(record).locate(name)) for record in records for name in wanted)
    return any(path and follow(record, path) is not MISSING for record, path in paths)


def _are_documents(items: list[Any], path: Path, wanted: Sequence[str]) -> bool:
    if records := [item for item in items if isinstance(item, dict)]:
        if wanted:
            return _have(records, wanted)
        return any(
            column.is_prose or (column.texts and len(at) == 1 and plain(at[0]) in names.TEXTS)
            for at, column in columns_of(records).items()
        )
    texts = [item for item in items if isinstance(item, str)]
    is_prose = sum(len(words_in(text)) for text in texts) >= PROSE_WORDS * len(texts)
    is_field = plain(path[-1]) in names.TEXTS  # one text, in paragraphs
    return bool(texts) and not (wanted or is_field) and (is_prose or bare(path[-1]) in _CONTAINERS)


def _own_texts(objects: list[dict[str, Any]]) -> list[tuple[str, str]]:
    """The fields beside the lists that are named like a text and hold one."""
    fields = ((plain(name), text) for value in objects for name, text in value.items())
    return [
        (name, text)
        for name, text in fields
        if (name in names.TEXTS or name in names.TEXT_WORDS) and isinstance(text, str) and text
    ]


def _is_page(value: dict[str, Any]) -> bool:
    return not _PAGING.isdisjoint(map(bare, value))


def _wraps(objects: list[dict[str, Any]], path: Path, items: list[Any], is_alone: bool) -> bool:
    """Whether the list is the point of these objects, and not a part, like a ticket's comments."""
    holders = [follow(value, path[:end]) for value in objects for end in range(1, len(path))]
    holders = objects + [holder for holder in holders if isinstance(holder, dict)]
    own = _own_texts(holders)
    if any(name in _OWN_TEXTS for name, _ in own):
        return False
    has_id = any(Fields(value).usual([*names.IDS, "key"]) for value in objects)
    is_container = bare(path[-1]) in _CONTAINERS or _is_page(objects[0])
    prose = {tuple(words) for _, text in own if len(words := words_in(text)) >= PROSE_WORDS}
    if is_alone:
        is_ticket = has_id and bool(prose or not items)
        return not is_ticket and (is_container or not prose or (len(items) > 1 and len(own) == 1))
    if has_id or len(prose) > 1:
        return False
    if is_container:
        return True
    # Any other field would be lost with the wrapper, so it may only have a page's.
    is_bare = all(len(value) <= 2 for value in objects)
    return is_bare and not own and bool(items) and isinstance(items[0], dict)
