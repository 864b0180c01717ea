"""Emerging words, the quickest sign of a new subject."""

import numpy as np

from cdc_stream.arrays.jit import Floats, Ints, kernel
from cdc_stream.arrays.rows import Rows

RECENT = 500
MIN_DOCUMENTS = 8
SURPLUS = 5
"""A word emerges in so many of the recent documents, of which the surplus come on top of a jump
from its earlier rate. Lower values announce sooner, and announce chance."""
JUMP_PER_TERM, JUMPS = 1 / 3, (2.5, 10)
"""Longer documents share more words in passing, so the jump rises with their length."""


def emerging_words(rows: Rows, new: int, df: Floats, documents: int, scratch: Floats) -> Ints:
    """(document of the batch, term) for each cell where a term is emerging.

    `rows` ends with the `new` documents, `df` holds the running df of each of their cells, and
    `documents` were in the window before them. `scratch` is zero for each term, and is left so.
    """
    found = np.empty((len(df), 2), np.int32)
    jump = float(np.clip(JUMP_PER_TERM * len(rows.terms) / max(rows.size, 1), *JUMPS))
    return found[: _find(rows, rows.size - new, df, documents, jump, scratch, found)]


@kernel
def _find(
    rows: Rows, first: int, df: Floats, documents: int, jump: float, recent: Floats, found: Ints
) -> int:
    count = 0
    for row in range(len(rows.starts) - 1):
        if row >= RECENT:
            for cell in range(rows.starts[row - RECENT], rows.starts[row - RECENT + 1]):
                recent[rows.terms[cell]] -= 1
        earlier = documents + row - first + 1 - RECENT
        for cell in range(rows.starts[row], rows.starts[row + 1]):
            term = rows.terms[cell]
            recent[term] += 1
            if row >= first and earlier >= RECENT and recent[term] >= MIN_DOCUMENTS:
                before = df[cell - rows.starts[first]] - recent[term] + 0.5
                if (recent[term] - SURPLUS) * earlier >= jump * RECENT * before:
                    found[count, 0], found[count, 1] = row - first, term
                    count += 1
    for cell in range(rows.starts[max(len(rows.starts) - 1 - RECENT, 0)], rows.starts[-1]):
        recent[rows.terms[cell]] = 0
    return count
