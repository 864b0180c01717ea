"""Emerging words, the quickest sign of a new subject."""

import numpy as np

from cdc_stream.arrays import Floats, Ints, Rows, kernel
from cdc_stream.stories.state import State


def emerging_words(state: State, rows: Rows, new: int, df: Floats, documents: int) -> Ints:
    """(document of the batch, term) for each cell where a term is emerging.

    `rows` ends with the `new` documents, `df` holds the running df of each of their cells, and
    `documents` were in the window before them.
    """
    found = np.empty((len(df), 2), np.int32)
    return found[: _find(state, rows, rows.size - new, df, documents, found)]


@kernel
def _find(state: State, rows: Rows, first: int, df: Floats, seen: int, found: Ints) -> int:
    tuning, span, recent, count = state.tuning, state.tuning.word_span, state.probe, 0
    jump = tuning.word_jump_per_term * len(rows.terms) / max(len(rows.starts) - 1, 1)
    jump = min(max(jump, tuning.word_jump_limits[0]), tuning.word_jump_limits[1])
    for row in range(len(rows.starts) - 1):
        if row >= span:
            for cell in range(rows.starts[row - span], rows.starts[row - span + 1]):
                recent[rows.terms[cell]] -= 1
        earlier = seen + row - first + 1 - span
        for cell in range(rows.starts[row], rows.starts[row + 1]):
            term = rows.terms[cell]
            recent[term] += 1
            if row >= first and earlier >= span and recent[term] >= tuning.word_documents:
                before = df[cell - rows.starts[first]] - recent[term] + 0.5
                if (recent[term] - tuning.word_surplus) * earlier >= jump * span * before:
                    found[count, 0], found[count, 1] = row - first, term
                    count += 1
    for cell in range(rows.starts[max(len(rows.starts) - 1 - span, 0)], rows.starts[-1]):
        recent[rows.terms[cell]] = 0
    return count
