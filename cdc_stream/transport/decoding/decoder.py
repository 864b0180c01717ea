"""Records to documents. A record that cannot become one is rejected, with the reason."""

import functools
import itertools
import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from cdc_stream.arrays import Ints
from cdc_stream.errors import BadRecordError
from cdc_stream.messages import Facets
from cdc_stream.settings import Settings
from cdc_stream.text.markup import visible_text, visible_texts
from cdc_stream.transport.decoding.fields import (
    ALL,
    MISSING,
    Fields,
    Layout,
    Plan,
    follow,
    make_plan,
    named_fields,
)
from cdc_stream.transport.decoding.layout import SAMPLE_RECORDS, find_layout
from cdc_stream.transport.decoding.parts import (
    MAX_ID_CHARACTERS,
    extra_of,
    facets_of,
    not_a_record,
    other_id,
    text_of,
)
from cdc_stream.transport.decoding.times import TimeReader, time_of
from cdc_stream.transport.decoding.vectors import read_vector, usual_dimension
from cdc_stream.transport.records import Chunk

FEW_RECORDS, ENOUGH_RECORDS = 3, 20
"""Of a stream: fewer than the first overrule no usual name, and the second settle the matter."""

_MAX_SHAPES, _MAX_SAID = 256, 5

_log = logging.getLogger(__name__)

Names = tuple[str, ...]


@dataclass
class Decoded:
    ids: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
    extras: list[bytes] = field(default_factory=list)
    facets: dict[int, Facets] = field(default_factory=dict)
    """By place among these, for those that have any."""
    vectors: list[Ints] = field(default_factory=list)
    """For each, or none."""
    unreadable_times: int = 0
    """How many gave a time and have that of their arrival instead."""


class Decoder:
    def __init__(
        self, settings: Settings, dimension: Callable[[int], int] = int, *, for_csv: bool = False
    ) -> None:
        """`dimension` is told that of the first vectors, and says which the state wants."""
        self._agreed_dimension, self._dimension = dimension, 0
        self._settings, self._for_csv = settings, for_csv
        self._said: set[str] = set()
        self._warned: set[str] = set()
        self._layouts: dict[Names, Layout] = {}
        self._times = TimeReader(settings)
        self._plan = functools.lru_cache(maxsize=_MAX_SHAPES)(self._make_plan)

    def decode(
        self, chunk: Chunk, skipped: Collection[int], arrival: float, into: Decoded
    ) -> dict[int, str]:
        """Add the chunk's documents. Returns the reason for each record that is rejected."""
        values, rejected, start = list(chunk.values), dict[int, str](), 0
        for layout, run in itertools.groupby(chunk.layouts or [None] * len(values)):
            part, times = range(start, start := start + len(list(run))), dict[int, Any]()
            rejected |= self._decode(chunk, values, part, layout, skipped, into, times)
            into.times += [arrival] * (len(into.ids) - len(into.times))
            day_first = layout.day_first if layout else None
            into.unreadable_times += self._times.fill(into.times, times, day_first, arrival)
        return rejected

    def _decode(
        self,
        chunk: Chunk,
        values: list[Any],
        part: range,
        layout: Layout | None,
        skipped: Collection[int],
        into: Decoded,
        times: dict[int, Any],
    ) -> dict[int, str]:
        """Records of one layout. `times` takes their times as written, by place in `into`."""
        rejected: dict[int, str] = {}
        names: Any = None
        plan, judged = Plan(), dict[Names, Layout | BadRecordError]()
        if layout:
            self._say(layout)
        records = [] if skipped else values[part.start : part.stop]
        if self._takes_whole(records, chunk.keeps, layout, into, times):
            return rejected
        for index in part:
            if index in skipped:
                continue
            value = values[index]
            try:
                if type(value) is str:
                    value = {"text": value}
                    plan, names = self._plan(None, chunk.keeps, None), None
                elif type(value) is not dict:
                    raise not_a_record(value)
                elif value.keys() != names:
                    names, shape = None, tuple(value)
                    found = layout or self._layouts.get(shape) or self._judge(values, index, judged)
                    plan, names = self._plan(shape, chunk.keeps, found), value.keys()
                text = value.get(plan.text_name)
                if type(text) is not str or not text:
                    text = text_of(value, plan)
                text = visible_text(text)
                name = value.get(plan.id_name)
                if type(name) is not str or not 0 < len(name) <= MAX_ID_CHARACTERS:
                    name = other_id(plan.id and follow(value, plan.id), chunk, index, text)
                extra = extra_of(value, plan, for_csv=self._for_csv) if plan.kept else b""
                if self._settings.vector_field:
                    into.vectors.append(self._vector(values, index, plan))
            except BadRecordError as error:
                rejected[index] = str(error)
                continue
            if plan.time:
                times[len(into.ids)] = time_of(value, plan.time, plan.clock)
            if plan.facets:
                into.facets[len(into.ids)] = facets_of(value, plan)
            into.ids.append(name)
            into.texts.append(text)
            into.extras.append(extra)
        return rejected

    def _takes_whole(
        self,
        records: list[Any],
        keeps: Names,
        layout: Layout | None,
        into: Decoded,
        times: dict[int, Any],
    ) -> bool:
        """Records that all have the same fields, a text and an id go a column at a time, which is
        several times as quick. Whether these did."""
        try:
            sizes, shape = set(map(dict.__len__, records)), tuple(records[0])
            plan = self._plan(shape, keeps, layout or self._layouts[shape])
            if plan.kept or plan.facets or self._settings.vector_field or len(sizes) > 1:
                return False
            columns = {name: list(map(itemgetter(name), records)) for name in shape}
            ids, texts = columns[plan.id_name or MISSING], columns[plan.text_name or MISSING]
            lengths = set(map(str.__len__, ids))
            if 0 in lengths or max(lengths) > MAX_ID_CHARACTERS or 0 in map(str.__len__, texts):
                return False
            texts = visible_texts(texts)
        except BadRecordError, LookupError, TypeError:  # a record that needs a closer look
            return False
        if plan.time:
            written = (time_of(record, plan.time, plan.clock) for record in records)
            times.update(enumerate(written, len(into.ids)))
        into.ids += ids
        into.texts += texts
        into.extras += [b""] * len(ids)
        return True

    def _vector(self, values: list[Any], index: int, plan: Plan) -> Ints:
        if not (path := plan.vector):
            raise BadRecordError(
                f"there is no field {self._settings.vector_field} (--vector-field)"
            )
        if not self._dimension:
            records = (v for v in values[index : index + ENOUGH_RECORDS] if type(v) is dict)
            usual = usual_dimension(follow(record, path) for record in records)
            self._dimension = self._agreed_dimension(usual) if usual else 0
        return read_vector(follow(values[index], path), self._dimension or None)

    def _judge(
        self, values: list[Any], index: int, judged: dict[Names, Layout | BadRecordError]
    ) -> Layout:
        """A stream has no start to go back to, so records are judged by their like in the chunk."""
        names, shape = values[index].keys(), tuple(values[index])
        if shape not in judged:
            following = values[index : index + SAMPLE_RECORDS]
            sample = [value for value in following if type(value) is dict and value.keys() == names]
            try:
                layout = find_layout(sample, self._settings, trusting=len(sample) < FEW_RECORDS)
            except BadRecordError as error:
                judged[shape] = error
            else:
                judged[shape] = layout
                self._say(layout)
                self._warn_of_absent(Fields(shape))
                is_plain = "text" in names and not (layout.texts or layout.ignored)
                if len(sample) >= ENOUGH_RECORDS or is_plain or self._settings.text_field:
                    if len(self._layouts) >= _MAX_SHAPES:
                        self._layouts.clear()
                    self._layouts[shape] = layout
        if isinstance(found := judged[shape], BadRecordError):
            raise found.with_traceback(None)
        return found

    def _say(self, layout: Layout) -> None:
        if layout.summary not in self._said and len(self._said) < _MAX_SAID:
            self._said.add(layout.summary)
            _log.info("%s", layout.summary)

    def _warn_of_absent(self, fields: Fields) -> None:
        """In a stream it may be a slip, or a field that only some records have."""
        for option, name in named_fields(self._settings, fields).items():
            if option not in self._warned and not fields.locate(name):
                self._warned.add(option)
                _log.warning("%s: a record has no such field, only %s", option, fields)

    def _make_plan(self, names: Names | None, source_keeps: Names, layout: Layout | None) -> Plan:
        keep = self._settings.keep or source_keeps or (ALL,) * self._for_csv
        if names is None or layout is None:  # a bare text, whatever --text-field says of others
            return make_plan(["text"], Settings(), keep)
        # A feed's entry is shown by its title, which is part of its text.
        shown = ("title",) * (self._settings.store_text == "full") + ("link", "source")
        facets = (*self._settings.facets, *(name for name in shown if name in source_keeps))
        return make_plan(names, self._settings.model_copy(update={"facets": facets}), keep, layout)
