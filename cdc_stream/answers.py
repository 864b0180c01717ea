"""An entry's answers as JSON, in the shape of `messages.Assignment`.

A line is gathered from pieces that are made once a batch or once a process, which is many times
quicker than building a model for each document.
"""

import functools

import numpy as np
from pydantic_core import to_json

from cdc_stream.arrays import Ints, PackedBytes
from cdc_stream.entry import IGNORED, STATUSES, Arrivals, Assignments
from cdc_stream.stories.table import story_ids

_DIVERGENCE_STEPS, _CONFIDENCE_STEPS = 10_000, 1000
_LEAST_ALTERNATIVE = 1
"""In steps of confidence: an alternative that rounds to zero is none."""

_Column = tuple[PackedBytes, Ints | int]
"""PackedBytes, and the one that each line takes."""


def render_entry(entry: Arrivals, extras: list[bytes] | None = None) -> PackedBytes:
    originals = dict(zip(entry.duplicates.tolist(), entry.originals, strict=True))
    return render(
        entry.ids, entry.assignments, entry.stories, originals, extras, entry.near_originals
    )


def render(
    ids: list[str],
    assignments: Assignments,
    stories: np.ndarray | None = None,
    originals: dict[int, str] | None = None,
    extras: list[bytes] | None = None,
    near_originals: dict[int, str] | None = None,
) -> PackedBytes:
    """`extras` holds each document's passed-through fields, as `,"name":value` pairs."""
    if not ids:
        return PackedBytes.of([])
    each = np.arange(len(ids))
    # Indented JSON has an id a line, each with the comma that follows it.
    listed = PackedBytes.of_joined(to_json([*ids, 0], indent=0)[2:-3])
    quoted = PackedBytes(
        listed.data[listed.data != ord("\n")], listed.starts - np.arange(len(ids) + 1)
    )
    columns: list[_Column] = [(_fixed(b'{"id":'), 0), (quoted, each), *_clusters(assignments)]

    has_story = np.zeros(len(ids), np.int8) if stories is None else np.sign(stories["born"])
    columns.append((_fixed(b'],"story":null', b'],"story":"s'), has_story))
    if stories is not None:
        columns.append(
            (PackedBytes.stack([_fixed(b""), story_ids(stories)]), has_story * (each + 1))
        )

    originals = originals or {}
    tail = b',"duplicate_of":%b,"model":' + to_json(assignments.model)
    tails = [tail % b"null", b'"' + tail % b"null"]
    tails += [b'"' * int(has_story[at]) + tail % to_json(name) for at, name in originals.items()]
    chosen = has_story.astype(int)
    chosen[list(originals)] = np.arange(2, len(tails))
    columns.append((PackedBytes.of(tails), chosen))
    end = b',"theme":%b,"theme_label":%b'
    themes = [theme or (None, None) for theme in (None, *assignments.themes)]
    ends = PackedBytes.of([end % tuple(map(to_json, theme)) for theme in themes])
    columns.append((ends, assignments.tags.clusters[:, 0] + 1))
    near_originals, near = near_originals or {}, np.zeros(len(ids), int)
    near[list(near_originals)] = np.arange(len(near_originals)) + 1
    last = b',"near_duplicate_of":%b' + (b"" if extras else b"}\n")
    lasts = [last % to_json(name) for name in (None, *near_originals.values())]
    columns.append((PackedBytes.of(lasts), near))
    if extras:
        columns += [(PackedBytes.of(extras), each), (_fixed(b"}\n"), 0)]
    return _gathered(columns, len(ids))


def _clusters(assignments: Assignments) -> list[_Column]:
    """From the status to the last alternative."""
    clusters = assignments.tags.clusters
    assigned = clusters[:, 0] >= 0
    divergences = np.rint(assignments.tags.divergences * _DIVERGENCE_STEPS).astype(np.int32)
    confidences = np.rint(assignments.tags.confidences * _CONFIDENCE_STEPS).astype(np.int32)
    shown = (clusters >= 0) & (confidences >= _LEAST_ALTERNATIVE)
    names = [
        b'"cluster":"%s","label":%s' % (cluster_id.encode(), to_json(label))
        for cluster_id, label in zip(assignments.cluster_ids, assignments.labels, strict=True)
    ]
    heads = [b'"status":"%s","cluster":null,"label":null' % name.encode() for name in STATUSES]
    heads += [b'"status":"assigned",' + name for name in names]
    head = np.where(assigned, len(STATUSES) + clusters[:, 0], assignments.statuses)
    if (ignored := assignments.statuses == IGNORED).any():
        heads += [b'"status":"ignored",' + name for name in names]
        head[ignored] += len(names)
    first_confidences = _numbers(b',"confidence":%b,"alternatives":[', _CONFIDENCE_STEPS)
    columns: list[_Column] = [
        (PackedBytes.of(heads), head),
        (_numbers(b',"divergence":%b', _DIVERGENCE_STEPS), assigned * (divergences + 1)),
        (first_confidences, assigned * (confidences[:, 0] + 1)),
    ]
    closings = _numbers(b',"confidence":%b}', _CONFIDENCE_STEPS, b"")
    for rank, opening in ((1, b"{"), (2, b",{")):
        openings = PackedBytes.of([b"", *(opening + name for name in names)])
        columns.append((openings, shown[:, rank] * (clusters[:, rank] + 1)))
        columns.append((closings, shown[:, rank] * (confidences[:, rank] + 1)))
    return columns


def _gathered(columns: list[_Column], count: int) -> PackedBytes:
    indexes, first = np.empty((count, len(columns)), np.int32), 0
    for number, (pieces, chosen) in enumerate(columns):
        np.add(chosen, first, out=indexes[:, number], dtype=np.int32, casting="unsafe")
        first += pieces.size
    data, starts = PackedBytes.stack([pieces for pieces, _ in columns]).take(indexes.ravel())
    return PackedBytes(data, starts[:: len(columns)].copy())


@functools.cache
def _fixed(*pieces: bytes) -> PackedBytes:
    return PackedBytes.of(pieces)


@functools.cache
def _numbers(template: bytes, steps: int, missing: bytes | None = None) -> PackedBytes:
    """The template filled first with null, and then with each step from 0 to 1."""
    values = to_json([step / steps for step in range(steps + 1)])[1:-1].split(b",")
    first = template % b"null" if missing is None else missing
    return PackedBytes.of([first, *(template % value for value in values)])
