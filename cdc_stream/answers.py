"""An entry's answers as JSON, in the shape of `messages.Assignment`.

A line is joined from pieces that are made once a batch or once a process, which is several times
quicker than building a model for each document.
"""

import functools

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from cdc_stream.entry import STATUSES, Entry, Verdicts
from cdc_stream.stories.table import story_ids

_DIVERGENCE_STEPS, _CONFIDENCE_STEPS = 10_000, 1000
_LEAST_ALTERNATIVE = 1
"""In steps of confidence: an alternative that rounds to zero is none."""


def render_entry(entry: Entry, extras: list[bytes] | None = None) -> list[bytes]:
    originals = dict(zip(entry.duplicates.tolist(), entry.originals, strict=True))
    return render(entry.ids, entry.verdicts, entry.stories, originals, extras)


def render(
    ids: list[str],
    verdicts: Verdicts,
    stories: np.ndarray | None = None,
    originals: dict[int, str] | None = None,
    extras: list[bytes] | None = None,
) -> list[bytes]:
    """`extras` holds each document's passed-through fields, as `,"name":value` pairs."""
    clusters = verdicts.tags.clusters
    assigned = clusters[:, 0] >= 0
    divergences = np.rint(verdicts.tags.divergences * _DIVERGENCE_STEPS).astype(np.int32)
    confidences = np.rint(verdicts.tags.confidences * _CONFIDENCE_STEPS).astype(np.int32)
    shown = (clusters >= 0) & (confidences >= _LEAST_ALTERNATIVE)
    names = [
        b'"cluster":"%s","label":%s' % (cluster_id.encode(), to_json(label))
        for cluster_id, label in zip(verdicts.cluster_ids, verdicts.labels, strict=True)
    ]
    heads = [b',"status":"assigned",' + name for name in names]
    heads += [b',"status":"%s","cluster":null,"label":null' % name.encode() for name in STATUSES]

    columns = [
        [b'{"id":'] * len(ids),
        map(to_json, ids),
        _pick(
            heads, np.where(assigned, clusters[:, 0], len(names) + verdicts.statuses.astype(int))
        ),
        _numbers(b',"divergence":%b', _DIVERGENCE_STEPS)[
            np.where(assigned, divergences, -1)
        ].tolist(),
        _numbers(b',"confidence":%b,"alternatives":[', _CONFIDENCE_STEPS)[
            np.where(assigned, confidences[:, 0], -1)
        ].tolist(),
    ]
    for rank, opening in ((1, b"{"), (2, b",{")):
        pieces = [*(opening + name for name in names), b""]
        columns.append(_pick(pieces, np.where(shown[:, rank], clusters[:, rank], -1)))
        closings = _numbers(b',"confidence":%b}', _CONFIDENCE_STEPS, b"")
        columns.append(closings[np.where(shown[:, rank], confidences[:, rank], -1)].tolist())

    model = to_json(verdicts.model)
    ending = b"" if extras else b"}"
    has_story = (
        np.zeros(len(ids), np.int8) if stories is None else (stories["born"] > 0).view(np.int8)
    )
    digits = [b""] * len(ids) if stories is None else story_ids(stories)
    tail = b',"duplicate_of":%b,"model":' + model + ending
    tails = _pick([tail % b"null", b'"' + tail % b"null"], has_story)
    for place, original in (originals or {}).items():
        tails[place] = b'"' * int(has_story[place]) + tail % to_json(original)
    for place in np.flatnonzero(has_story == 0).tolist():
        digits[place] = b""
    columns += [_pick([b'],"story":null', b'],"story":"s'], has_story), digits, tails]
    if extras:
        columns += [extras, [b"}"] * len(ids)]
    return list(map(b"".join, zip(*columns, strict=True)))


def _pick(pieces: list[bytes], places: np.ndarray) -> list[bytes]:
    picked: list[bytes] = np.array(pieces, object)[places].tolist()
    return picked


@functools.cache
def _numbers(template: bytes, steps: int, missing: bytes | None = None) -> NDArray[np.object_]:
    """The template filled with each step from 0 to 1, and last with null."""
    values = to_json([step / steps for step in range(steps + 1)])[1:-1].split(b",")
    last = template % b"null" if missing is None else missing
    return np.array([*(template % value for value in values), last], object)
