"""The sample as the refined method sees it."""

from dataclasses import dataclass

import numpy as np

from cdc_stream.arrays.growing import look_up
from cdc_stream.arrays.jit import Floats, Ints
from cdc_stream.arrays.rows import Rows
from cdc_stream.clustering.catalogue import Keyword
from cdc_stream.clustering.sample import Sample, Strings
from cdc_stream.clustering.weights import context_weights, damped


@dataclass(frozen=True)
class Material:
    """The terms of df ≥ 2 and the documents that have any, with their first weights."""

    sample: Sample
    terms: Strings
    forms: Strings
    columns: dict[str, int]
    counts: Rows
    rows: Rows
    postings: Rows
    weights: Floats
    entropies: Floats
    recent: int
    recent_df: Ints
    known_share: float
    """The share of a new document's terms that a model over these terms can expect to know."""

    @classmethod
    def of(cls, sample: Sample, remembered: list[Keyword]) -> "Material":
        """`remembered` terms are kept even if no document has them now."""
        df = sample.counts.df(len(sample.terms))
        kept = df >= 2
        if not kept.any():  # no two documents share a word, and one cluster holds them all
            kept = df >= 1
        counts = sample.counts.renumbered(np.where(kept, np.cumsum(kept) - 1, -1))
        known_share = float(np.mean(counts.lengths / sample.counts.lengths))
        filled = np.flatnonzero(counts.lengths)
        if len(filled) < counts.size:
            counts = counts.take(filled)
        terms, forms = sample.terms[kept].tolist(), sample.forms[kept].tolist()
        columns = dict(zip(terms, range(len(terms)), strict=True))
        for keyword in remembered:
            if columns.setdefault(keyword.term, len(terms)) == len(terms):
                terms.append(keyword.term)
                forms.append(keyword.word)
        rows = damped(counts)
        postings = counts.transposed(len(terms))
        weights, entropies = context_weights(counts, rows, postings)
        recent = np.count_nonzero(filled >= sample.counts.size - sample.recent)
        return cls(
            sample=sample,
            terms=np.array(terms, object),
            forms=np.array(forms, object),
            columns=columns,
            counts=counts,
            rows=rows,
            postings=postings,
            weights=weights,
            entropies=entropies,
            recent=int(recent),
            recent_df=np.bincount(counts.terms[counts.starts[-1 - recent] :], minlength=len(terms)),
            known_share=known_share,
        )

    @property
    def size(self) -> int:
        return len(self.terms)

    def find(self, keywords: list[Keyword]) -> Ints:
        return look_up(self.columns, [keyword.term for keyword in keywords])

    def in_window(self, count: Floats | Ints, of_which_recent: Floats | Ints) -> Floats:
        """Scale a count of the sample's documents to the window, where the older are many more."""
        sample = self.sample
        scale = (sample.population - sample.recent) / max(sample.counts.size - sample.recent, 1)
        return np.asarray(of_which_recent + (count - of_which_recent) * scale, float)
