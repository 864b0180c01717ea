"""What each field of a few records holds: how many words, and whether they are prose."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from cdc_stream.transport.decoding.fields import Path
from cdc_stream.transport.decoding.names import Repeat, is_aside

PROSE_WORDS = 3
"""Fewer take names and categories for prose; more miss short answers in a form."""
MAX_DEPTH = 5
_MAX_ITEMS, _MAX_FIELDS, _MAX_CHARACTERS = 10, 300, 1000

_TAG = re.compile(r"<[^<>]*>")
_WORD = re.compile(r"[^\W\d_]{2,}|[\u0900-\u0dff]")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{2}")
_DIGIT = re.compile(r"\d")


def words_in(text: str) -> list[str]:
    """Roughly. Addresses, codes, dates and JSON have none, and two Chinese characters are one."""
    text = _TAG.sub(" ", text[:_MAX_CHARACTERS]).casefold()
    if text.startswith(('{"', '[{"', '["')) or 3 * len(_DIGIT.findall(text)) > len(text):
        return []
    pairs = [] if text.isascii() else _UNSPACED.findall(text)
    tokens = (token for token in text.split() if "://" not in token and "@" not in token)
    return pairs + [word[0] for word in map(_WORD.search, tokens) if word]


def rich_text(node: Any) -> str:
    """The text of an editor's tree of nodes, as Jira and Confluence give it."""
    if isinstance(node, list):
        return "".join(map(rich_text, node))
    if not isinstance(node, dict):
        return ""
    text = node.get("text")
    return text if isinstance(text, str) else rich_text(node.get("content")) + "\n"


def is_rich_text(value: object) -> bool:
    return isinstance(value, dict) and value.get("type") == "doc" and "content" in value


class Column:
    """One field, across a sample of records."""

    def __init__(self, path: Path, records: int) -> None:
        self.path, self._records = path, records
        self.cells: dict[int, Any] = {}
        """By record, where it is not empty."""
        self.is_listed = False
        """Whether it lies in a list of objects, as a ticket's comments do."""

    @cached_property
    def texts(self) -> list[str]:
        return [cell for cell in self.cells.values() if isinstance(cell, str)]

    @cached_property
    def words(self) -> list[list[str]]:
        """Of each distinct text. Texts that differ only in a number are one."""
        return list({tuple(w): w for w in map(words_in, dict.fromkeys(self.texts))}.values())

    @cached_property
    def weight(self) -> float:
        """Words a record. A text that repeats counts once, so categories weigh little."""
        return sum(map(len, self.words)) / self._records

    @property
    def is_varied(self) -> bool:
        """Whether it is written anew for each record, and is no status or choice from a list."""
        sentences = sum(len(words) >= 2 * PROSE_WORDS for words in self.words)
        return 2 * len(self.words) > len(self.texts) or len(self.words) >= 25 or sentences >= 3

    @property
    def is_prose(self) -> bool:
        if any(map(is_aside, self.path)) or not self.words:
            return False
        length = sum(map(len, self.words)) / len(self.words)
        # People's and products' names are capitalised throughout, and sentences are not.
        is_names = length < 2 * PROSE_WORDS and all(text.istitle() for text in self.texts)
        return length >= PROSE_WORDS and self.is_varied and not is_names

    def is_within(self, other: Column) -> bool:
        """Whether it says little that the other does not, as a preview or an HTML twin."""
        own = shared = 0
        for record, cell in list(self.cells.items())[:20]:
            words = set(words_in(str(cell)))
            own += len(words)
            shared += len(words.intersection(words_in(str(other.cells.get(record, "")))))
        return shared >= 0.8 * own


def columns_of(records: Sequence[Mapping[str, Any]]) -> dict[Path, Column]:
    columns: dict[Path, Column] = {}
    for number, record in enumerate(records):
        for path, cell, is_listed in _leaves(record, (), False):
            column = columns.get(path) or columns.setdefault(path, Column(path, len(records)))
            column.is_listed |= is_listed
            if isinstance(cell, str) and isinstance(earlier := column.cells.get(number), str):
                cell = f"{earlier} {cell}"
            if cell is not None and (not isinstance(cell, str) or cell.strip()):
                column.cells[number] = cell
    return columns


def _leaves(value: Any, path: Path, is_listed: bool) -> Iterator[tuple[Path, Any, bool]]:
    if path and is_rich_text(value):
        yield path, rich_text(value), is_listed
    elif isinstance(value, dict) and not (path and ("$date" in value or "_seconds" in value)):
        for name, item in list(value.items())[: _MAX_FIELDS * (len(path) < MAX_DEPTH)]:
            name = name.heading if isinstance(name, Repeat) else name
            yield from _leaves(item, (*path, name), is_listed)
    elif isinstance(value, list):
        for item in value[:_MAX_ITEMS]:
            if not isinstance(item, list):
                yield from _leaves(item, path, is_listed or isinstance(item, dict))
    else:
        yield path, value, is_listed
