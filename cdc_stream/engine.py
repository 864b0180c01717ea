"""The state that every worker holds. It does no I/O and reads no clock.

New documents go through `prepare`, `learn`, `assign` and `answer`, which make a log entry of
them. `apply` folds in an entry that was made elsewhere or earlier.
"""

from collections import deque
from dataclasses import replace

import numpy as np

from cdc_stream.arrays import Flags, Ints, Rows, picked
from cdc_stream.clustering import bursts
from cdc_stream.clustering.method import method_named
from cdc_stream.clustering.model import Model
from cdc_stream.clustering.naming.catalogue import Keyword
from cdc_stream.clustering.naming.corrections import Correction, corrected
from cdc_stream.clustering.sample import Sample, Seed
from cdc_stream.entry import Arrivals, Assignments, Documents, Entry, Habits, Prepared
from cdc_stream.errors import CdcError
from cdc_stream.messages import Event
from cdc_stream.settings import Recipe, TextSettings, Topic
from cdc_stream.stories.state import NONE
from cdc_stream.stories.table import Stories, Weighted, story_rows, tick_of
from cdc_stream.text.analyzer import Analyzer
from cdc_stream.text.counts import TermCounts, count_terms
from cdc_stream.text.noise import NoiseFilter
from cdc_stream.text.reversals import reversals
from cdc_stream.text.scan import Words, as_typed, scan
from cdc_stream.window.announcer import Announcer
from cdc_stream.window.near_copies import NearCopies, Written
from cdc_stream.window.paraphrases import story_hints
from cdc_stream.window.sampling import sample_size, take_sample
from cdc_stream.window.window import Window

KEPT_EVENTS = 200
SPARE_TERMS = 50_000
"""Terms that have left the window are forgotten once they outnumber the rest by this many."""


class Engine:
    def __init__(self, text: TextSettings, recipe: Recipe, window: int, window_bytes: int) -> None:
        self.text, self.recipe = text, recipe
        self.model: Model | None = None
        self.change = 0
        """The number of the last model or correction that `model` holds."""
        self.window = Window(window, window_bytes)
        self.stories = Stories()
        self.events: deque[Event] = deque(maxlen=KEPT_EVENTS)
        """The latest that came of documents. Those of clusters are in the model's catalogue."""
        self.announces = True
        """Whether it looks for those, which is in vain if nobody will hear of them."""
        self._announcer = Announcer(self.window, self.stories)
        self._analyzer = Analyzer(text)
        self._noise = NoiseFilter()
        self._near_copies = NearCopies(self.window)
        self.method = method_named(recipe.method)
        self._check_terms_at = SPARE_TERMS
        self._bursts: tuple[int, list[str]] = 0, []

    @property
    def seen(self) -> int:
        return self.window.end

    def decide(self, documents: Documents, seconds: float | None = None) -> Arrivals:
        """The four steps at once."""
        entry = self.learn(self.prepare(documents), seconds)
        return self.answer(entry, self.assign(entry.counts))

    def tokenize(self, documents: Documents) -> Documents:
        """With their terms, found ahead of `prepare`. Any thread may call it."""
        languages = self.window.language_counts
        sequences = self._analyzer.analyze(documents.words, languages, learning=True)
        return replace(documents, tokenized=sequences)

    def prepare(self, documents: Documents) -> Prepared:
        window, sequences = self.window, documents.tokenized
        if not (sequences and self._analyzer.agrees(sequences, window.language_counts)):
            sequences = self._analyzer.analyze(
                documents.words, window.language_counts, learning=True
            )
        lengths = np.diff(sequences.starts)
        originals = window.claim_originals(sequences.fingerprints, lengths > 0)
        is_copy = originals != self.seen + np.arange(len(originals))
        kept, runs = sequences, np.empty(0, np.uint64)
        if self.method.filters_noise:
            kept, runs = self._noise.strip(sequences, ~is_copy)
        counts = replace(count_terms(kept, bigrams=self.text.bigrams), vectors=documents.vectors)
        trimmed = np.diff(kept.starts) < lengths
        return Prepared(documents, sequences, counts, originals, is_copy, runs, trimmed)

    def learn(self, prepared: Prepared, seconds: float | None) -> Arrivals:
        """It needs no model, and the entry is as if there were none until it is given to `answer`.

        On a live feed, `seconds` passed since the last batch. If the entry is then not committed,
        this engine has learnt what the log has not, and must be rebuilt.
        """
        documents, sequences, counts, originals, is_copy, runs, trimmed = prepared
        window, first = self.window, self.seen
        rows, numbers = self._numbered(counts)
        written = Written(
            sequences.tokens, sequences.starts, numbers, documents.words.ends_in_digit
        )
        figures, turned = documents.words.figures, reversals(sequences, counts)
        near = self._near_copies.claim(rows, written, figures, turned, is_copy)
        originals = np.where(is_copy, originals, near)
        unlearnt = (originals >= 0) & self.method.filters_noise
        copies = np.flatnonzero(originals >= 0)
        slots = np.full(len(originals), NONE, np.int32)
        original_ids = {}
        for copy, number in zip(copies.tolist(), originals[copies].tolist(), strict=True):
            if number >= first:
                slots[copy] = -2 - (number - first)
                original_ids[copy] = documents.ids[number - first]
            else:
                slots[copy] = window.story_slots.values[number - window.first]
                original_ids[copy] = window.ids.values[number - window.first]

        ticks = np.array([tick_of(len(slots), seconds)])
        weighted = self._learn_terms(rows, unlearnt)
        hints = story_hints(window, counts.vectors)
        changes = self.stories.decide(weighted, slots, sequences.fingerprints, first, ticks, hints)
        entry = Arrivals(
            ids=documents.ids,
            times=documents.times,
            text_bytes=documents.words.text_bytes,
            counts=counts,
            unlearnt=unlearnt,
            fingerprints=sequences.fingerprints,
            languages=sequences.evident_languages,
            boilerplate=runs,
            assignments=Assignments.of(None, counts.rows, counts.vocabulary.hashes),
            duplicates=np.flatnonzero(is_copy),
            originals=[name for copy, name in original_ids.items() if is_copy[copy]],
            near_originals={copy: name for copy, name in original_ids.items() if not is_copy[copy]},
            figures=figures,
            reversals=turned.bits,
            trimmed=trimmed,
            stories=self.stories.references(slots),
            story_merges=self.stories.references(changes.merges.ravel()).reshape(-1, 2),
            story_merge_indexes=changes.merge_indexes,
            ticks=ticks,
            events=[],
            seen_before=first,
            facets=documents.facets,
        )
        window.append_decisions(entry, slots)
        if self.announces:
            entry = self._announcer.announce(entry, changes)
        self._finish(entry)
        return entry

    def answer(self, entry: Arrivals, assignments: Assignments) -> Arrivals:
        """Give an entry that was learnt here its clusters."""
        entry = replace(entry, assignments=assignments)
        self.window.answer(entry)
        self._remember_news(entry)
        return entry

    def apply(self, entry: Entry) -> None:
        match entry:
            case Arrivals():
                self._apply_arrivals(entry)
            case Correction() if self.model and entry.number == self.change + 1:
                self.model, self.change = corrected(self.model, entry) or self.model, entry.number

    def adopt(self, habits: Habits) -> None:
        """In place of `apply`, for an engine that only tags and keeps no window."""
        counts = self.window.language_counts
        counts += np.bincount(habits.languages, minlength=len(counts))
        if counts.sum() > 2 * self.window.max_documents:
            counts //= 2
        self._noise.adopt(habits.boilerplate, len(habits.languages))

    def _apply_arrivals(self, entry: Arrivals) -> None:
        window, first = self.window, self.seen
        is_original = (entry.counts.rows.lengths > 0) | entry.trimmed
        is_original[entry.duplicates] = False
        window.claim_originals(entry.fingerprints, is_original)
        self._noise.adopt(entry.boilerplate, entry.size)
        rows = self._learn_terms(self._numbered(entry.counts)[0], entry.unlearnt)
        merges = entry.story_merges, entry.story_merge_indexes
        slots = self.stories.apply(rows, entry.stories, *merges, first, entry.ticks)
        window.append_decisions(entry, slots)
        self._finish(entry)
        self._remember_news(entry)

    def _remember_news(self, entry: Arrivals) -> None:
        self.events += (news for news in entry.news if news.type != "story_merged")

    def stories_now(self, entry: Arrivals) -> np.ndarray:
        """Of an entry that was learnt here and is still in the window, with later merges."""
        slots = self.window.story_slots.values[entry.seen_before - self.window.first :]
        return self.stories.references(self.stories.current(slots[: entry.size]))

    def stories_of(self, ids: list[str]) -> np.ndarray:
        """Of the newest document of the window with each id, if there is one."""
        slots = dict(zip(self.window.ids.values, self.window.story_slots.values, strict=True))
        found = np.array([slots.get(name, NONE) for name in ids], np.int32)
        return self.stories.references(self.stories.current(found))

    def count(self, words: Words, vectors: Ints | None = None) -> TermCounts:
        """Term counts as `prepare` would make them, with nothing learnt."""
        sequences = self._analyzer.analyze(words, self.window.language_counts, learning=False)
        if self.method.filters_noise:
            sequences = self._noise.strip(sequences)[0]
        return replace(count_terms(sequences, bigrams=self.text.bigrams), vectors=vectors)

    def assign(self, counts: TermCounts) -> Assignments:
        """What the present model says of these documents."""
        return Assignments.of(self.model, counts.rows, counts.vocabulary.hashes, counts.vectors)

    def sample(self, now: float | None, *, settled: bool = False) -> Sample | None:
        """It shares nothing with this engine. A `settled` one takes the window as a corpus."""
        wanted = self.recipe.limit or 0
        size = self.method.corpus_sample if settled else sample_size(self.window, wanted)
        sample = take_sample(self.window, size, stream=not settled)
        seeds, words = self.seeds(), [] if settled else self.bursting()
        if sample is None:
            return None
        time = self.window.times.values[-1]
        return replace(sample, seen=self.seen, time=time, now=now, seeds=seeds, bursting=words)

    def seeds(self) -> list[Seed]:
        if self.recipe.topics and not self.method.anchors:
            raise CdcError("named topics need --method refined")
        return [self._seed(topic) for topic in self.recipe.topics]

    def has_burst(self) -> bool:
        """Whether a word that no cluster is known for has burst in the recent documents."""
        words = self.bursting()
        if self.model is None or not words:
            return False
        clusters = self.model.catalogue.clusters
        known = {word.term for c in clusters if not c.dormant for word in c.keywords[:5]}
        return not known.issuperset(words)

    def bursting(self) -> list[str]:
        window, limit = self.window, self.recipe.limit
        if self._bursts[0] != self.seen and self.method.filters_noise:
            words = bursts.bursting(window.learnt_rows, window.lexicon.df, len(window), limit)
            self._bursts = self.seen, window.lexicon.terms[words].tolist()
        return self._bursts[1]

    def _seed(self, topic: Topic) -> Seed:
        counts = self.count(scan([*map(as_typed, topic.words), *topic.examples]))
        terms, forms = counts.vocabulary.terms.texts(), counts.vocabulary.forms.texts()
        shares = counts.rows.normalized().term_sums(len(terms))
        if not shares.any():
            raise CdcError(f"topic '{topic.name}' has only stop words or numbers: give it others")
        words = zip(terms, forms, (shares / float(shares.sum())).tolist(), strict=True)
        keywords = [Keyword(term=t, word=w, probability=p) for t, w, p in words if p]
        return Seed(topic.name, keywords, topic.level)

    def _numbered(self, counts: TermCounts) -> tuple[Rows, Ints]:
        """With terms numbered by the lexicon, which takes in the new ones; and those numbers."""
        numbers = self.window.lexicon.add(counts.vocabulary)
        return counts.rows._replace(terms=picked(numbers, counts.rows.terms)), numbers

    def _learn_terms(self, rows: Rows, unlearnt: Flags) -> Weighted:
        """Add the rows to the window. Returns them weighted for stories."""
        window = self.window
        self.stories.make_room(len(window.lexicon))
        learnt = rows.emptied(unlearnt)
        running_df = window.lexicon.count(learnt.terms, 1)
        weighted = story_rows(learnt.damped(), running_df, len(window))
        window.append_rows(rows, unlearnt)
        return weighted

    def _finish(self, entry: Arrivals) -> None:
        window, lexicon = self.window, self.window.lexicon
        self._announcer.note(entry)
        window.drop_surplus()
        self.stories.expire(window.first)
        if len(lexicon) < self._check_terms_at:
            return
        used = lexicon.df[: len(lexicon)] > 0
        live = int(np.count_nonzero(used))
        if len(lexicon) >= 1.5 * live + SPARE_TERMS:
            used[self.stories.used_terms()] = used[window.rows().terms] = True
            kept, numbers = np.flatnonzero(used), (np.cumsum(used) - 1).astype(np.int32)
            window.renumber(kept, numbers)
            self.stories.renumber(kept, numbers)
        self._check_terms_at = len(lexicon) + SPARE_TERMS // 4
