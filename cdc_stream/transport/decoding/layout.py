"""Choosing the text, id and time by what the first records hold, as well as by names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from cdc_stream.errors import BadRecordError
from cdc_stream.settings import Settings
from cdc_stream.transport.decoding import names, timestamps
from cdc_stream.transport.decoding.columns import PROSE_WORDS, Column, columns_of
from cdc_stream.transport.decoding.fields import Fields, Layout, Path, dotted, make_plan
from cdc_stream.transport.decoding.names import bare, plain, words_of

SAMPLE_RECORDS = 200
OUTWEIGHS = 3
"""A field with this many times the words of another is the text, and the other is not."""

_SALUTATIONS = frozenset(
    "mr mrs ms miss mx dr prof sir rev herr frau m mme mlle sr sra srta sig dhr mevr".split()
)
_CLOCK = re.compile(r"\s*\d\d?:\d\d")

Columns = dict[Path, Column]


def find_layout(
    records: Sequence[Mapping[str, Any]], settings: Settings, *, trusting: bool = False
) -> Layout:
    """Raises BadRecordError where the text cannot be told. Where the records are too few to
    speak for their source, `trusting` takes a usual name at its word."""
    fields = Fields({name: None for record in records for name in record})
    columns = columns_of(records)
    ignored, texts = frozenset[str](), tuple[Path, ...]()
    if not settings.text_field:
        ignored, texts = _find_text(fields, columns, trusting)
    layout = Layout(ignored, texts)
    plan = make_plan(fields.names, settings, (), layout)
    # An id and a time may stand beside a nested text, as under Elasticsearch's `_source`.
    holders = list(dict.fromkeys([(), *(path[:-1] for path in plan.texts)]))
    near = [c for h in holders for c in columns.values() if c.path[:-1] == h and not c.is_listed]
    ids = (column.path for column in near if plain(column.path[-1]) in names.IDS)
    time = plan.time if settings.timestamp_field else _find_time(near)
    layout = replace(layout, id=next(ids, None), time=time, clock=_find_clock(time, columns))
    plan = make_plan(fields.names, settings, (), layout)
    parts = {"text": plan.texts, "id": [plan.id], "time": [plan.time, plan.clock]}
    said = (f"{part}: {dotted(filter(None, at), ' + ') or 'none'}" for part, at in parts.items())
    return replace(layout, summary="; ".join(said))


def choices(columns: Columns) -> str:
    """The fields that a user may want, with the wordiest first."""
    return dotted(sorted(columns, key=lambda path: -round(columns[path].weight))[:40]) or "none"


def _find_text(
    fields: Fields, columns: Columns, trusting: bool
) -> tuple[frozenset[str], tuple[Path, ...]]:
    """The usual names to pass over, and the other fields to read."""
    # WordPress's `content` and Outlook's `body` are objects, with the text inside.
    ignored = {path[0] for path in columns if len(path) > 1 and plain(path[0]) in names.TEXTS}
    ignored -= {path[0] for path, column in columns.items() if len(path) == 1 and column.cells}

    def usual(group: Sequence[str]) -> list[Column]:
        paths = fields.usual(group, frozenset(ignored))
        return [columns[path] for path in paths if path in columns]

    ignored.update(title.path[0] for title in usual(names.TITLES) if _is_salutation(title))
    read: list[Column] = []
    if not usual(names.BODIES[0]):
        beaten, read = _settle_rivals(usual(names.RIVALS))
        ignored.update(rival.path[0] for rival in beaten + read)
    titles = [title for title in usual(names.TITLES) if title.cells]
    bodies = [column for group in names.BODIES for column in usual(group)]
    if not (bodies and trusting) and (found := _find_body(titles, bodies, columns)):
        statuses = (b for b in bodies if b.cells and not b.is_varied and not _is_summary(b))
        ignored.update(body.path[0] for body in statuses if body is not found)
        read += [*([] if titles else _title_beside(found, columns)), found]
    taken = [body for body in bodies if body.path[0] not in ignored] + read
    read += _stand_ins([column for column in taken if not _is_title(column)], columns)
    is_lone = len(fields.names) == 1 and (fields.names[0],) in columns and not ignored
    if not (read or is_lone or fields.usual(names.TEXTS, frozenset(ignored))):
        raise BadRecordError(
            "no field has a usual name for text, or holds prose: "
            f"choose with --text-field from: {choices(columns)}"
        )
    return frozenset(ignored), tuple(dict.fromkeys(column.path for column in read))


def _settle_rivals(rivals: list[Column]) -> tuple[list[Column], list[Column]]:
    """Of `body`, `content` and `message`: those that the heaviest beats, and those that are
    never filled beside it and so are read as well. Any other is left to be refused."""
    beaten, apart = list[Column](), list[Column]()
    ranked = sorted(rivals, key=lambda rival: (-rival.weight, -len(rival.cells)))
    for rival in ranked[1:]:
        if rival.cells.keys().isdisjoint(ranked[0].cells):
            apart.append(rival)
        elif ranked[0].weight and (_is_trivial(rival, ranked[0]) or rival.is_within(ranked[0])):
            beaten.append(rival)
    return beaten, apart


def _find_body(titles: list[Column], bodies: list[Column], columns: Columns) -> Column | None:
    """The field that holds the prose, if the first with a usual name does not."""
    # Jira's and Amazon's `summary` is a title, beside which the text may have any name.
    first = next((body for body in bodies if not _is_summary(body)), None)
    if first and first.weight >= PROSE_WORDS:
        return None
    later = [body for body in bodies if first and _is_trivial(first, body)]
    later.sort(key=lambda body: (body.weight < PROSE_WORDS, _is_summary(body)))
    if later and later[0].weight >= PROSE_WORDS and not _is_summary(later[0]):
        return later[0]
    least = OUTWEIGHS * first.weight if first else 0
    others = [c for c in columns.values() if c not in titles + bodies and c.is_prose]
    headings = titles + [body for body in bodies if _is_summary(body) and body.cells]
    found = _choose([other for other in others if other.weight >= least], headings, columns)
    return found or next(iter(later), None)


def _stand_ins(bodies: list[Column], columns: Columns) -> list[Column]:
    """Where records of another kind keep their text, as comments do among Reddit's posts."""
    filled = {record for body in bodies for record in body.cells}
    holders = {body.path[:-1] for body in bodies}
    return [
        column
        for column in columns.values()
        if column.path[:-1] in holders
        and column not in bodies
        and filled.isdisjoint(column.cells)
        and not column.is_listed
        and not names.TEXT_WORDS.isdisjoint(words_of(column.path[-1])[-1:])
        and column.is_prose
    ]


def _is_summary(column: Column) -> bool:
    return words_of(column.path[-1])[-1:] == ("summary",)


def _is_salutation(column: Column) -> bool:
    count = sum(bare(text) in _SALUTATIONS for text in column.texts)
    return count > 0.6 * len(column.cells)


def _is_trivial(column: Column, beside: Column) -> bool:
    if beside is column or not beside.cells:
        return False
    return not column.cells or OUTWEIGHS * column.weight < beside.weight


def _is_title(column: Column) -> bool:
    return any(not names.TITLE_WORDS.isdisjoint(words_of(step)) for step in column.path[-2:])


def _rank(column: Column) -> tuple[int, bool, int]:
    """Lower for a name that is more likely the text's; then for a place nearer the top."""
    is_usual = plain(column.path[-1]) in names.TEXTS or plain(column.path[0]) in names.TEXTS
    is_likely = not names.TEXT_WORDS.isdisjoint(words_of(column.path[-1]))
    by_name = 0 if is_usual and not column.is_listed else 1 if is_usual or is_likely else 2
    return by_name, column.is_listed, len(column.path)


def _choose(prose: list[Column], titles: list[Column], columns: Columns) -> Column | None:
    """Among fields with no usual name. Two that could each be the text are not guessed between."""
    distinct: list[Column] = []
    for column in sorted(prose, key=lambda column: (-round(column.weight), _rank(column))):
        if not any(column.is_within(other) for other in titles + distinct[:10]):
            distinct.append(column)
    headings = [c for c in distinct if _is_title(c) or _is_summary(c)]
    bodies = [column for column in distinct if column not in headings]
    if titles:  # a real title is enough, unless the other field is named or sized like a text
        bodies = [c for c in bodies if _rank(c)[0] < 2 or c.weight > titles[0].weight]
    if not bodies:
        return None if titles else next(iter(headings), None)
    best = min(bodies, key=_rank)  # of equals, the heaviest
    stand_ins = _stand_ins([best], columns)
    rivals = [
        other
        for other in bodies
        if other is not best
        and not _is_trivial(other, best)
        and other not in stand_ins
        and (_rank(other) == _rank(best) or (_rank(best)[0] > 0 and other.weight > best.weight))
    ]
    if rivals:
        both = dotted((column.path for column in [best, *rivals][:10]), " | ")
        raise BadRecordError(
            f"more than one field could be the text ({both}): choose one or several with "
            f"--text-field from: {choices(columns)}"
        )
    return best


def _title_beside(body: Column, columns: Columns) -> list[Column]:
    """Such as Jira's `fields.summary`, a `review_title`, or WordPress's `title.rendered`."""
    for column in columns.values():
        *holder, name = column.path
        is_sibling = tuple(holder) == body.path[:-1] and not column.is_listed
        is_named = words_of(name)[-1:] in [(word,) for word in (*names.TITLES, "summary")]
        is_wrapped = len(holder) == 1 and plain(holder[0]) in names.TITLES
        is_heading = is_sibling and is_named and plain(name) != "job_title"
        if (is_heading or is_wrapped) and column.words and not _is_salutation(column):
            return [column]
    return []


def _find_time(columns: list[Column]) -> Path | None:
    """The likeliest name whose values are times. Failing that a usual name, whatever it holds."""

    def rank(column: Column) -> int | None:
        name, words = bare(column.path[-1]), set(words_of(column.path[-1]))
        if name in names.TIMES:
            return names.TIMES.index(name)
        if words & names.NOT_ARRIVAL_WORDS or not words & (names.TIME_WORDS | names.EDIT_WORDS):
            return None
        return len(names.TIMES) + bool(words & names.EDIT_WORDS)

    ranks = {column: number for column in columns if (number := rank(column)) is not None}
    ranked = sorted(ranks, key=ranks.__getitem__)
    for column in ranked:
        cells = list(column.cells.values())[:20]
        if 2 * sum(timestamps.seconds(cell, True) is not None for cell in cells) > len(cells):
            return column.path
    return next((column.path for column in ranked if ranks[column] < len(names.TIMES)), None)


def _find_clock(time: Path | None, columns: Columns) -> Path | None:
    """`Time` beside a `Date` that has only days."""
    if time not in columns or not time or any(":" in text for text in columns[time].texts):
        return None
    wanted = bare(time[-1]).replace("date", "time")
    for path, column in columns.items():
        is_named = path != time and path[:-1] == time[:-1] and bare(path[-1]) == wanted
        if is_named and column.texts and all(map(_CLOCK.match, column.texts)):
            return path
    return None
