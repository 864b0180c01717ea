"""Sparse rows: documents, contexts or attractors over numbered terms."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from cdc_stream.arrays.jit import Flags, Floats, Ints, int32, kernel
from cdc_stream.arrays.machine import copy_bytes

_RESIDUE = np.float32(1e-8)  # what adding and subtracting leaves of a zero
_DAMPED = 1 + np.log(np.arange(1, 257, dtype=np.float32))


class Rows(NamedTuple):
    """Row r holds `terms[starts[r]:starts[r + 1]]`, with `values` alike.

    The types are always int64, int32 and float32, so that each kernel is compiled once.
    """

    starts: Ints
    terms: Ints
    values: Floats

    @classmethod
    def of(cls, lengths: Ints | Sequence[int], terms: Ints, values: Floats | Ints) -> Rows:
        return cls(starts_of(lengths), np.asarray(terms, np.int32), np.asarray(values, np.float32))

    @classmethod
    def stack(cls, parts: Sequence[Rows]) -> Rows:
        return cls.of(
            np.concatenate([part.lengths for part in parts]),
            np.concatenate([part.terms for part in parts]),
            np.concatenate([part.values for part in parts]),
        )

    @classmethod
    def of_columns(cls, table: Floats, count: int) -> Rows:
        """One row for each of the first `count` columns of a term-major table."""
        lengths = (table > _RESIDUE).sum(axis=0, dtype=np.int32)[:count]
        # A spare cell after each column lets the kernel write without branching.
        spaced = _blank(starts_of(lengths + 1), int(lengths.sum()) + count)
        _copy_columns(table, spaced.starts[:-1].copy(), spaced)
        spare = spaced.starts[1:] - 1
        return cls.of(lengths, np.delete(spaced.terms, spare), np.delete(spaced.values, spare))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    def row(self, number: int) -> tuple[Ints, Floats]:
        cells = slice(self.starts[number], self.starts[number + 1])
        return self.terms[cells], self.values[cells]

    def part(self, numbers: slice) -> Rows:
        """For a kernel: it shares the cells, so its starts need not begin at zero."""
        return self._replace(starts=self.starts[numbers.start : numbers.stop + 1])

    def with_values(self, values: Floats | Ints) -> Rows:
        return Rows(self.starts, self.terms, np.asarray(values, np.float32))

    def sums(self, values: Floats | None = None) -> Floats:
        """Each row's total of its values, or of others laid out alike, in float64."""
        totals = np.empty(self.size)
        _sum_rows(self.starts, self.values if values is None else values, totals)
        return totals

    def term_sums(self, vocabulary_size: int) -> Floats:
        totals = np.zeros(vocabulary_size)
        _sum_terms(self.terms, self.values, totals)
        return totals

    def df(self, vocabulary_size: int) -> Ints:
        counts = np.zeros(vocabulary_size, np.int64)
        _sum_terms(self.terms, np.broadcast_to(1, len(self.terms)), counts)
        return counts

    def scaled(self, factors: Floats) -> Rows:
        """Each row times its factor."""
        values = np.empty_like(self.values)
        _scale_rows(self, factors.astype(np.float32), values)
        return self.with_values(values)

    def damped(self) -> Rows:
        """tf becomes 1 + ln tf."""
        values = np.empty_like(self.values)
        _damp(self.values, _DAMPED, values)
        return self.with_values(values)

    def normalized(self) -> Rows:
        return self.scaled(1 / np.maximum(self.sums(), 1e-30))

    def take(self, numbers: Ints) -> Rows:
        starts = starts_of(self.starts[numbers + 1] - self.starts[numbers])
        taken = _blank(starts, starts[-1])
        _take(self, np.asarray(numbers, np.int64), taken)
        return taken

    def emptied(self, flagged: Flags) -> Rows:
        if not flagged.any():
            return self
        kept = self.take(np.flatnonzero(~flagged))
        return Rows.of(np.where(flagged, 0, self.lengths), kept.terms, kept.values)

    def renumbered(self, numbers: Ints) -> Rows:
        """Term t becomes `numbers[t]`; it is dropped where that is negative."""
        kept = _blank(np.zeros_like(self.starts), len(self.terms))
        _renumber(self, np.asarray(numbers, np.int32), kept)
        return kept.trimmed()

    def heaviest(self, limit: int) -> Rows:
        """Each row's `limit` largest values, in their order; the earlier wins a tie."""
        lengths = self.lengths
        if not len(lengths) or lengths.max() <= limit:
            return self
        starts = starts_of(np.minimum(lengths, limit))
        kept = _blank(starts, starts[-1] + 1)
        _keep_heaviest(self, self.values.view(np.int32), limit, kept)
        return kept.trimmed()

    def transposed(self, vocabulary_size: int) -> Rows:
        """Posting lists: row t holds the numbers of the rows that contain term t, rising."""
        postings = _blank(starts_of(self.df(vocabulary_size)), len(self.terms))
        _transpose(self, postings.starts[:-1].copy(), postings)
        return postings

    def trimmed(self) -> Rows:
        return Rows(self.starts, self.terms[: self.starts[-1]], self.values[: self.starts[-1]])


def starts_of(lengths: Ints | Sequence[int]) -> Ints:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def picked[Cells: np.ndarray](cells: Cells, indexes: Ints) -> Cells:
    """`cells[indexes]`, for four-byte cells and int32 indexes, which NumPy would first widen."""
    out = np.empty(len(indexes), np.int32)
    _pick(cells.view(np.int32), indexes, out)
    return cast(Cells, out.view(cells.dtype))


def sort_keys(values: Floats, indexes: Ints) -> Ints:
    """Whole numbers in the order of values ≥ 0 and then of indexes, which are their low half.
    They sort several times as quickly."""
    return np.asarray(values.astype(np.float32).view(np.int32).astype(np.int64) << 32 | indexes)


def _blank(starts: Ints, cells: int) -> Rows:
    return Rows(starts, np.empty(cells, np.int32), np.empty(cells, np.float32))


@kernel
def _pick(cells: Ints, indexes: Ints, out: Ints) -> None:
    for at in range(len(out)):
        out[at] = cells[np.uint32(indexes[at])]


@kernel
def _damp(counts: Floats, usual: Floats, out: Floats) -> None:
    for cell in range(len(out)):
        index = np.uint32(int32(counts[cell]) - 1)
        is_usual = index < len(usual) and index + 1 == counts[cell]
        out[cell] = usual[index] if is_usual else 1 + np.log(counts[cell])


@kernel
def _scale_rows(rows: Rows, factors: Floats, out: Floats) -> None:
    for row in range(len(factors)):
        for cell in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])):
            out[cell] = rows.values[cell] * factors[row]


@kernel
def _sum_terms(terms: Ints, values: Floats | Ints, totals: Floats | Ints) -> None:
    for cell in range(len(terms)):
        totals[np.uint32(terms[cell])] += values[cell]


@kernel
def _sum_rows(starts: Ints, values: Floats, totals: Floats) -> None:
    for row in range(len(totals)):
        total = 0.0
        for cell in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            total += values[cell]
        totals[row] = total


@kernel
def _take(rows: Rows, numbers: Ints, taken: Rows) -> None:
    filled = 0
    for row in numbers:
        first, length = rows.starts[row], rows.starts[row + 1] - rows.starts[row]
        copy_bytes(taken.terms, filled, rows.terms, first, 4 * length)
        copy_bytes(taken.values, filled, rows.values, first, 4 * length)
        filled += length


@kernel
def _renumber(rows: Rows, numbers: Ints, kept: Rows) -> None:
    filled = np.uint64(0)
    for row in range(len(rows.starts) - 1):
        for cell in range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])):
            term = numbers[np.uint32(rows.terms[cell])]
            kept.terms[filled] = term
            kept.values[filled] = rows.values[cell]
            filled += np.uint64(term >= 0)
        kept.starts[row + 1] = filled


@kernel
def _keep_heaviest(rows: Rows, all_bits: Ints, limit: int, kept: Rows) -> None:
    # Bisecting the bits of the least value that is kept takes no branch that depends on a cell.
    for row in range(len(rows.starts) - 1):
        first, length = rows.starts[row], rows.starts[row + 1] - rows.starts[row]
        floor, ceiling, above = -1, 0x7F800000, 0
        if length <= limit:
            ceiling, above = -1, length
        while ceiling - floor > 1 and above < limit:
            middle, count = int32((floor + ceiling) >> 1), int32(0)
            for cell in range(np.uint64(first), np.uint64(rows.starts[row + 1])):
                count = int32(count + (all_bits[cell] > middle))
            floor = middle if count > limit else floor
            ceiling = ceiling if count > limit else middle
            above = above if count > limit else count
        ties = limit - above
        filled = np.uint64(kept.starts[row])
        for cell in range(np.uint64(first), np.uint64(rows.starts[row + 1])):
            kept.terms[filled] = rows.terms[cell]
            kept.values[filled] = rows.values[cell]
            ties -= all_bits[cell] == ceiling
            filled += np.uint64(all_bits[cell] >= ceiling + (ties < 0))


@kernel
def _transpose(rows: Rows, cursors: Ints, postings: Rows) -> None:
    for row in range(len(rows.starts) - 1):
        for cell in range(rows.starts[row], rows.starts[row + 1]):
            index = cursors[rows.terms[cell]]
            cursors[rows.terms[cell]] += 1
            postings.terms[index] = row
            postings.values[index] = rows.values[cell]


@kernel
def _copy_columns(table: Floats, cursors: Ints, rows: Rows) -> None:
    for term in range(len(table)):
        for column in range(len(cursors)):
            index = np.uint64(cursors[column])
            rows.terms[index] = term
            rows.values[index] = table[term, column]
            cursors[column] += table[term, column] > _RESIDUE
