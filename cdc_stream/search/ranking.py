"""Scoring documents against a query or an example. A term weighs (1 + ln tf)·ln(1 + n/df)."""

import math
from collections.abc import Callable

import numpy as np

from cdc_stream.arrays import Floats, Ints, Rows, float32, helper, kernel
from cdc_stream.clustering.information.meaning import unit
from cdc_stream.clustering.sample import evenly
from cdc_stream.window.snapshot import Snapshot

_MEAN_DOCUMENTS = 500


def cosines(window: Snapshot, positions: Ints, terms: Ints, tf: Floats) -> Floats:
    return _scores(_cosines, 2, window, positions, terms, tf)


def divergences(window: Snapshot, positions: Ints, terms: Ints, tf: Floats) -> Floats:
    """Jensen-Shannon, in bits, between the weighted terms taken as distributions."""
    return _scores(_divergences, 1, window, positions, terms, tf).clip(0, 1)


def vector_cosines(vectors: Ints, vector: Ints) -> Floats:
    """From 0 to 1, after taking away what all of the window's have in common."""
    mean = unit(vectors[evenly(len(vectors), _MEAN_DOCUMENTS)]).sum(axis=0)
    mean /= min(len(vectors), _MEAN_DOCUMENTS) + 1
    probe = unit(unit(vector[None]) - mean)[0]
    parts = np.array_split(vectors, len(vectors) // _MEAN_DOCUMENTS + 1)
    return np.concatenate([unit(unit(part) - mean) @ probe for part in parts]).clip(0, 1)


def _scores(
    score: Callable[..., None], norm: int, window: Snapshot, at: Ints, terms: Ints, tf: Floats
) -> Floats:
    weights, probe = window.idf, np.zeros(len(window.df), np.float32)
    probe[terms] = (1 + np.log(tf)) * weights[terms]
    probe /= max(float(np.linalg.norm(probe[terms], norm)), 1e-30)
    score(window.rows, at, weights, probe, scores := np.empty(len(at), np.float32))
    return scores


_DAMPED = (1 + np.log(np.maximum(np.arange(256), 1))).astype(np.float32)


@helper
def _weight(rows: Rows, cell: int, weights: Floats) -> float:
    tf = rows.values[cell]
    damped = _DAMPED[np.uint32(tf)] if tf < len(_DAMPED) else float32(1 + math.log(tf))
    return float32(damped * weights[np.uint32(rows.terms[cell])])


@kernel
def _cosines(rows: Rows, positions: Ints, weights: Floats, probe: Floats, scores: Floats) -> None:
    for number in range(len(positions)):
        product, square = float32(0), float32(1e-30)
        for cell in range(rows.starts[positions[number]], rows.starts[positions[number] + 1]):
            weight = _weight(rows, cell, weights)
            product += weight * probe[np.uint32(rows.terms[cell])]
            square += weight * weight
        scores[number] = product / math.sqrt(square)


@kernel
def _divergences(
    rows: Rows, positions: Ints, weights: Floats, probe: Floats, scores: Floats
) -> None:
    for number in range(len(positions)):
        first, end = rows.starts[positions[number]], rows.starts[positions[number] + 1]
        total = shared = float32(0)
        for cell in range(first, end):
            total += _weight(rows, cell, weights)
        for cell in range(first, end):
            u = probe[np.uint32(rows.terms[cell])]
            if u > 0:
                v = _weight(rows, cell, weights) / total
                shared += u * math.log((u + v) / u) + v * math.log((u + v) / v)
        scores[number] = 1 - shared / (2 * math.log(2))
