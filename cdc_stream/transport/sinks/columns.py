"""A CSV output's columns: the input's as they were, then the answer's."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic_core import to_json

from cdc_stream.messages import Assignment
from cdc_stream.transport.decoding.parts import INPUT

OVERFLOW = "other_fields"
"""A last column, for fields that turn up after the header is written."""

_PREFIX = "cdc_"
_ANSWER = tuple(name for name in Assignment.model_fields if name != "id")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?[\d.,]+(e[+-]?\d+)?%?", re.IGNORECASE)

type Answers = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Columns:
    leading: tuple[str, ...]
    """The input's, and the id's."""
    id: str
    """The one of them that holds the answer's id."""
    trailing: tuple[str, ...]
    """The answer's, from `status` on, and any that a user has added since."""

    @classmethod
    def of_answers(cls, answers: Answers, *, overflows: bool) -> Columns:
        inputs = _inputs(answers)
        has_id = all(str(answer.get(INPUT, {}).get("id")) == answer["id"] for answer in answers)
        name = "id" if has_id else _free("id", inputs)
        return cls(inputs + (name,) * (not has_id), name, _ANSWER + (OVERFLOW,) * overflows)

    @classmethod
    def of_header(cls, header: Sequence[str]) -> Columns | None:
        """None if it is not the header of answers."""
        names = [name[1:] if cell(name[1:]) == name else name for name in header]
        bare = [re.sub(f"^({_PREFIX})+", "", name) for name in names]
        for at in range(len(bare) - 1, 0, -1):
            if tuple(bare[at : at + 2]) == _ANSWER[:2]:
                name = names[at - 1] if bare[at - 1] == "id" else "id"
                return (
                    cls(tuple(names[:at]), name, tuple(bare[at:])) if name in names[:at] else None
                )
        return None

    def widened(self, answers: Answers, *, overflows: bool) -> Columns:
        """With room for all that these answers hold."""
        new = tuple(name for name in _inputs(answers) if name not in self.leading)
        wider = self
        if new and not (overflows and OVERFLOW in self.trailing):
            at = len(self.leading) - (self.leading[-1] == self.id)
            leading = self.leading[:at] + new + self.leading[at:]
            wider = Columns(leading, self.id, self.trailing + (OVERFLOW,) * overflows)
        for answer in answers:
            if str(_filled(answer.get(INPUT, {}).get(self.id), answer["id"])) != answer["id"]:
                name = _free("id", wider.leading + new)
                return replace(wider, leading=(*wider.leading, name), id=name)
        return wider

    def header(self) -> list[object]:
        names = list(self.leading)
        for name in self.trailing:
            names.append(_free(name, names))
        return list(map(cell, names))

    def rows(self, answers: Answers) -> list[list[object]]:
        known, at, rows = set(self.leading), self.leading.index(self.id), []
        for answer in answers:
            fields = answer.get(INPUT, {})
            shown = {
                **answer,
                "alternatives": "; ".join(other["label"] for other in answer["alternatives"]),
                OVERFLOW: {name: fields[name] for name in fields if name not in known} or None,
            }
            row = [*map(fields.get, self.leading), *map(shown.get, self.trailing)]
            row[at] = _filled(row[at], answer["id"])
            rows.append(list(map(cell, row)))
        return rows

    def moved(self, row: list[str], old: Columns) -> list[str]:
        """A row that was written under narrower columns."""
        cells = dict(zip(old.leading, row, strict=False))
        cells[self.id], rest = cells.get(old.id, ""), row[len(old.leading) :]
        blanks = [""] * (len(self.trailing) - len(rest))
        return [*(cells.get(name, "") for name in self.leading), *rest, *blanks]


def cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running a cell as a formula."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
    return to_json(value).decode() if isinstance(value, dict | list | bool) else value


def _inputs(answers: Answers) -> tuple[str, ...]:
    return tuple({name: None for answer in answers for name in answer.get(INPUT, {})})


def _filled(value: object, made: str) -> object:
    return made if value is None or value == "" else value


def _free(name: str, taken: Sequence[str]) -> str:
    while name in taken:
        name = _PREFIX + name
    return name
