"""The context of a word z: p(y|z) = Σ_{x∈D_z} tf(x,y) / Σ_{x∈D_z} Σ_y' tf(x,y').

D_z is the set of documents that contain z. Contexts are summed one at a time in a scratch row,
so the vocabulary × vocabulary matrix never exists.
"""

from collections.abc import Iterator

import numpy as np

from cdc_stream.arrays import Floats, Ints, Rows, kernel
from cdc_stream.arrays.lanes import WIDTH, first_lanes, load, log, splat, total
from cdc_stream.arrays.parts import in_parts
from cdc_stream.clustering.information.divergence import xlogx

_CHUNK_CELLS = 1 << 18


def contexts(rows: Rows, postings: Rows, words: Ints) -> Rows:
    """Row i is the context of `words[i]`, over the documents that `postings` lists for it."""
    parts = [Rows.of([], np.empty(0, int), np.empty(0))]
    parts += [
        chunk.normalized()._replace(terms=chunk.terms.copy())
        for chunk in _sums(rows, postings, words)
    ]
    return Rows.stack(parts)


def context_entropies(rows: Rows, postings: Rows, words: Ints, *, exact: bool) -> Floats:
    """H(Y|z) in nats for each word z."""
    entropies = np.empty(len(words))
    # The common words, which cost the most, tend to come first.
    order = np.argsort((np.arange(len(words)) % 16).astype(np.uint8), kind="stable")

    def fill(at: slice) -> None:
        done = at.start
        for chunk in _sums(rows, postings, words[order[at]]):
            if exact:
                totals, spread = chunk.sums(), chunk.sums(xlogx(chunk.values.astype(float)))
            else:
                totals, spread = sums = np.empty((2, chunk.size))
                _rough_sums(chunk.starts, chunk.values[None], sums)
            entropies[order[done : done + chunk.size]] = np.log(totals) - spread / totals
            done += chunk.size

    in_parts(fill, len(words), len(postings.terms) * len(rows.terms) // max(rows.size, 1))
    return entropies


def _sums(rows: Rows, postings: Rows, words: Ints) -> Iterator[Rows]:
    """The words' unscaled contexts, a chunk at a time. Each chunk overwrites the one before."""
    scratch = np.zeros(rows.terms.max(initial=0) + 1, np.float32)
    cells = _CHUNK_CELLS + len(scratch) + WIDTH
    terms, values = np.empty(cells, np.int32), np.empty(cells, np.float32)
    words = np.asarray(words, np.int64)
    while len(words):
        starts = np.zeros(len(words) + 1, np.int64)
        done = _sum_contexts(rows, postings, words, scratch, Rows(starts, terms, values))
        yield Rows(starts[: done + 1], terms, values).trimmed()
        words = words[done:]


@kernel
def _rough_sums(starts: Ints, values: Floats, sums: Floats) -> None:
    """Of each row's values, and of their x·ln x. It reads up to a lane past the last."""
    for row in range(sums.shape[1]):
        plain = spread = splat(0.0)
        for cell in range(starts[row], starts[row + 1], WIDTH):
            lanes = first_lanes(load(values, 0, cell), starts[row + 1] - cell)
            plain, spread = plain + lanes, spread + lanes * log(lanes)
        sums[0, row], sums[1, row] = total(plain), total(spread)


@kernel
def _sum_contexts(rows: Rows, postings: Rows, words: Ints, scratch: Floats, out: Rows) -> int:
    filled = np.uint64(0)
    for number in range(len(words)):
        first = filled
        for index in range(postings.starts[words[number]], postings.starts[words[number] + 1]):
            document = postings.terms[index]
            start, end = np.uint64(rows.starts[document]), np.uint64(rows.starts[document + 1])
            for cell in range(start, end):
                term = np.uint32(rows.terms[cell])
                out.terms[filled] = term
                filled += np.uint64(scratch[term] == 0)
                scratch[term] += rows.values[cell]
        for cell in range(first, filled):
            term = np.uint32(out.terms[cell])
            out.values[cell] = scratch[term]
            scratch[term] = 0
        out.starts[number + 1] = filled
        if filled > _CHUNK_CELLS:
            return number + 1
    return len(words)
