"""Taking a bounded sample of documents for a reselection."""

import numpy as np

from cdc_stream.clustering.sample import Sample, evenly
from cdc_stream.clustering.tuning import TUNING
from cdc_stream.window.window import Window


def sample_size(window: Window, clusters: int) -> int:
    mean_length = min(int(window.lexicon.df.sum()) / max(len(window), 1), 100)
    affordable = int(TUNING.sample_terms / (mean_length + TUNING.document_overhead))
    return max(affordable, TUNING.documents_per_cluster * clusters)


def take_sample(window: Window, size: int, *, stream: bool) -> Sample | None:
    """An even sample; of a stream, all of the newest documents too. None if nothing has terms."""
    rows, lexicon = window.rows(), window.lexicon
    filled = np.flatnonzero((rows.lengths > 0) & ~window.unlearnt.values)
    if not len(filled):
        return None
    recent = min(TUNING.recent_documents, len(filled) // 4, size // 2) if stream else 0
    older = len(filled) - recent
    chosen = np.concatenate([filled[evenly(older, size - recent)], filled[older:]])
    if len(chosen) < rows.size:
        rows = rows.take(chosen)
    used = rows.df(len(lexicon)) > 0
    return Sample(
        counts=rows.renumbered(np.cumsum(used) - 1),
        terms=lexicon.terms[used],
        hashes=lexicon.numbering.hashes[used],
        forms=lexicon.forms[: len(used)][used],
        df=lexicon.df[: len(used)][used],
        population=len(filled),
        recent=recent,
        vectors=window.vectors.values[chosen] if window.vectors else None,
        languages=window.languages.values[chosen],
    )
