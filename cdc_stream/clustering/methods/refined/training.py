"""The sample as the refined method sees it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cdc_stream.arrays import Floats, Ints, Numbering, Rows, Strings, hashes_of
from cdc_stream.clustering.information.divergence import sum_by_cluster
from cdc_stream.clustering.information.meaning import Space
from cdc_stream.clustering.information.neighbours import Links
from cdc_stream.clustering.methods.refined.weights import context_weights
from cdc_stream.clustering.naming.catalogue import Keyword
from cdc_stream.clustering.sample import Sample
from cdc_stream.clustering.tuning import TUNING
from cdc_stream.text.languages import ENGLISH, UNDECIDED, usual_language


@dataclass(frozen=True)
class TrainingSet:
    """The terms of df ≥ 2 and the documents that have any, with their first weights."""

    sample: Sample
    terms: Numbering
    forms: Strings
    counts: Rows
    rows: Rows
    postings: Rows
    weights: Floats
    entropies: Floats
    recent: int
    recent_df: Ints
    known_share: float
    """The share of a new document's terms that a model over these terms can expect to know."""
    vectors: Ints | None
    languages: Ints | None

    @classmethod
    def of(cls, sample: Sample, remembered: list[Keyword]) -> TrainingSet:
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
        terms, forms = Numbering.of(sample.hashes[kept], sample.terms[kept]), sample.forms[kept]
        words = {keyword.term: keyword.word for keyword in remembered}
        terms.add(hashes_of(list(words)), np.array(list(words), object).take)
        forms = np.append(forms, np.array([words[t] for t in terms.names[len(forms) :]], object))
        rows = counts.damped()
        postings = counts.transposed(len(terms))
        weights, entropies = context_weights(counts, rows, postings)
        recent = np.count_nonzero(filled >= sample.counts.size - sample.recent)
        return cls(
            sample=sample,
            terms=terms,
            forms=forms,
            counts=counts,
            rows=rows,
            postings=postings,
            weights=weights,
            entropies=entropies,
            recent=int(recent),
            recent_df=np.bincount(counts.terms[counts.starts[-1 - recent] :], minlength=len(terms)),
            known_share=known_share,
            vectors=None if sample.vectors is None else sample.vectors[filled],
            languages=None if sample.languages is None else sample.languages[filled],
        )

    @property
    def size(self) -> int:
        return len(self.terms)

    @cached_property
    def space(self) -> Space | None:
        return None if self.vectors is None or not self.vectors.any() else Space.of(self.vectors)

    @cached_property
    def points(self) -> Floats | None:
        return self.space.points(self.vectors) if self.space and self.vectors is not None else None

    @cached_property
    def links(self) -> Links:
        by_words, by_vectors = self._links
        return by_words.joined(by_vectors, self.trust) if by_vectors else by_words

    @cached_property
    def trust(self) -> float:
        """How far the vectors agree with the words. An English encoder agrees a little in any
        language, as it sees the same pieces of words."""
        if self.points is None:
            return 0.0
        by_words, nearest = (links.mean_cosine(self.points) for links in self._links if links)
        agreement = by_words / nearest if nearest > 0 else 1
        least = TUNING.foreign_agreement * self._is_foreign
        trust = float(np.interp(agreement, (least, TUNING.full_agreement), (0, 1)))
        # In English, little agreement more likely shows that the words are weak.
        benefit = 0 if self._is_foreign else min(TUNING.doubt_benefit * trust, 0.5)
        return max(trust**2, benefit, TUNING.least_trust)

    @cached_property
    def meaning_weight(self) -> float:
        length = float(self.rows.lengths.mean())
        return float(TUNING.meaning_weight * self.trust / length**TUNING.meaning_exponent)

    @cached_property
    def tongues(self) -> Ints | None:
        """Each document's language, counted from 0, if vectors can join several of them."""
        if self.points is None or self.languages is None:
            return None
        counts = np.bincount(self.languages, minlength=UNDECIDED + 1)
        counts[UNDECIDED] = 0
        main = np.argsort(-counts)[
            : np.count_nonzero(counts > TUNING.language_share * counts.sum())
        ]
        if len(main) < 2:
            return None
        # A text with too few function words has the language of those that share its terms.
        numbers = np.full(len(counts), -1)
        numbers[main] = np.arange(len(main))
        table = sum_by_cluster(self.rows, numbers[self.languages], self.size, len(main))
        shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1e-9)
        votes = [self.rows.sums(shares[self.rows.terms, own]) for own in range(len(main))]
        return np.asarray(np.argmax(votes, axis=0))

    @property
    def _is_foreign(self) -> bool:
        languages = np.empty(0, int) if self.languages is None else self.languages
        is_other_script = np.mean([term.isascii() for term in self.terms.names[:1000]]) < 0.5
        usual = usual_language(np.bincount(languages, minlength=UNDECIDED + 1))
        return bool(is_other_script) or usual != ENGLISH

    @cached_property
    def _links(self) -> tuple[Links, Links | None]:
        by_vectors = None if self.points is None else Links.among(self.points)
        return Links.of(self.rows, self.size), by_vectors

    def find(self, keywords: list[Keyword]) -> Ints:
        return self.terms.find(hashes_of([keyword.term for keyword in keywords]))

    def newest(self, documents: int) -> int:
        """How many of the rows come from the window's last so many documents."""
        older = max(documents - self.recent, 0) / self.in_window(np.ones(1), np.zeros(1))[0]
        return min(min(documents, self.recent) + int(older), self.counts.size)

    def in_window(self, count: Floats | Ints, of_which_recent: np.ndarray) -> Floats:
        """Scale a count of the sample's documents to the window, where the older are many more."""
        sample = self.sample
        scale = (sample.population - sample.recent) / max(sample.counts.size - sample.recent, 1)
        return np.asarray(of_which_recent + (count - of_which_recent) * scale, float)
