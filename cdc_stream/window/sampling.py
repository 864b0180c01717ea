"""Taking a bounded sample of documents for a reselection."""

import numpy as np

from cdc_stream.arrays.rows import Rows
from cdc_stream.clustering.bursts import RECENT
from cdc_stream.clustering.sample import Sample, evenly
from cdc_stream.window.lexicon import Lexicon

WORK = 600_000
"""A stream's sample holds about this many terms. It trades a model's quality for its cost."""
DOCUMENT_WORK = 25
"""What a document costs apart from its terms, in the same unit."""
PER_CLUSTER = 40
"""However long the documents, each cluster that is asked for gets this many."""


def sample_size(rows: Rows, clusters: int) -> int:
    mean_length = min(len(rows.terms) / max(rows.size, 1), 100)
    return max(int(WORK / (mean_length + DOCUMENT_WORK)), PER_CLUSTER * clusters)


def take_sample(rows: Rows, lexicon: Lexicon, size: int, *, stream: bool) -> Sample | None:
    """An even sample; of a stream, all of the newest documents too. None if nothing has terms."""
    filled = np.flatnonzero(rows.lengths)
    if not len(filled):
        return None
    recent = min(RECENT, len(filled) // 4, size // 2) if stream else 0
    older = len(filled) - recent
    if size < len(filled) or len(filled) < rows.size:
        rows = rows.take(np.concatenate([filled[evenly(older, size - recent)], filled[older:]]))
    used = rows.df(len(lexicon)) > 0
    return Sample(
        counts=rows.renumbered(np.cumsum(used) - 1),
        terms=lexicon.terms[used],
        hashes=lexicon.numbering.hashes[used],
        forms=lexicon.forms[: len(used)][used],
        df=lexicon.df[: len(used)][used],
        population=len(filled),
        recent=recent,
    )
