"""The engine has two verbs: `decide` makes a log entry of documents, `apply` folds in an entry
that was decided elsewhere or earlier. It does no I/O and reads no clock."""

from dataclasses import replace

import numpy as np

from cdc_stream.arrays.jit import Flags, Floats, Ints
from cdc_stream.arrays.numbering import hashes_of
from cdc_stream.arrays.rows import Rows
from cdc_stream.clustering import bursts
from cdc_stream.clustering.method import method_named
from cdc_stream.clustering.model import Model
from cdc_stream.clustering.naming.catalogue import Keyword, event
from cdc_stream.clustering.sample import Sample, Seed
from cdc_stream.entry import Arrivals, Assignments, Documents, Entry
from cdc_stream.errors import CdcError
from cdc_stream.messages import Event
from cdc_stream.settings import Recipe, TextSettings, Topic
from cdc_stream.stories import emerging
from cdc_stream.stories.state import NONE
from cdc_stream.stories.table import Changes, Stories, story_rows, ticks
from cdc_stream.stories.tuning import TUNING
from cdc_stream.text.analyzer import Analyzer
from cdc_stream.text.boilerplate import Boilerplate
from cdc_stream.text.counts import TermCounts, count_terms
from cdc_stream.text.scan import Words, as_typed, scan
from cdc_stream.window.sampling import sample_size, take_sample
from cdc_stream.window.window import Window

SPARE_TERMS = 50_000
"""Terms that have left the window are forgotten once they outnumber the rest by this many."""


class Engine:
    def __init__(self, text: TextSettings, recipe: Recipe, window: int, window_bytes: int) -> None:
        self.text, self.recipe = text, recipe
        self.model: Model | None = None
        self.window = Window(window, window_bytes)
        self.stories = Stories()
        self._analyzer = Analyzer(text)
        self._boilerplate = Boilerplate()
        self.method = method_named(recipe.method)
        self._check_terms_at = SPARE_TERMS
        self._bursts: tuple[int, list[str]] = 0, []

    @property
    def seen(self) -> int:
        return self.window.end

    def decide(
        self, documents: Documents, seconds: float | None = None
    ) -> tuple[Entry, TermCounts]:
        """Answer the documents and learn from them; the counts returned include the duplicates.

        On a live feed, `seconds` passed since the last batch. If the entry is then not committed,
        this engine has learnt what the log has not, and must be rebuilt.

        Only the last of its steps needs the model, so a worker can learn while it waits for one.
        """
        arrivals = self.prepare(documents)
        entry = self.learn(arrivals, seconds)
        return self.answer(entry, self.assign(arrivals.counts)), arrivals.counts

    def tokenize(self, documents: Documents) -> Documents:
        """With their terms, found ahead of `prepare`. Any thread may call it."""
        languages = self.window.language_counts
        sequences = self._analyzer.analyze(documents.words, languages, learning=True)
        return replace(documents, tokenized=sequences)

    def prepare(self, documents: Documents) -> Arrivals:
        window, sequences = self.window, documents.tokenized
        if not (sequences and self._analyzer.agrees(sequences, window.language_counts)):
            sequences = self._analyzer.analyze(
                documents.words, window.language_counts, learning=True
            )
        has_terms = sequences.starts[1:] > sequences.starts[:-1]
        originals = window.claim_originals(sequences.fingerprints, has_terms)
        is_copy = originals != self.seen + np.arange(len(originals))
        runs = np.empty(0, np.uint64)
        if self.method.filters_noise:
            self._boilerplate.observe(sequences, ~is_copy)
            sequences, runs = self._boilerplate.strip(sequences)
        counts = count_terms(sequences, bigrams=self.text.bigrams)
        return Arrivals(documents, sequences, counts, originals, is_copy, runs)

    def learn(self, arrivals: Arrivals, seconds: float | None) -> Entry:
        """The entry is as if there were no model, until it is given to `answer`."""
        documents, sequences, counts, originals, is_copy, runs = arrivals
        window, first = self.window, self.seen
        learnt = (
            _without_rows(counts, is_copy)
            if self.method.filters_noise and is_copy.any()
            else counts
        )
        copies = np.flatnonzero(is_copy)
        slots = np.full(len(originals), NONE, np.int32)
        original_ids = []
        for copy, number in zip(copies.tolist(), originals[copies].tolist(), strict=True):
            if number >= first:
                slots[copy] = -2 - (number - first)
                original_ids.append(documents.ids[number - first])
            else:
                slots[copy] = window.story_slots.values[number - window.first]
                original_ids.append(window.ids.values[number - window.first])

        tick = ticks(len(slots), seconds)
        rows, running_df = self._learn_terms(learnt)
        changes = self.stories.decide(rows, slots, sequences.fingerprints, first, tick)
        entry = Entry(
            ids=documents.ids,
            times=documents.times,
            text_bytes=documents.words.text_bytes,
            counts=learnt,
            fingerprints=sequences.fingerprints,
            languages=sequences.evident_languages,
            boilerplate=runs,
            assignments=Assignments.of(None, counts),
            duplicates=copies,
            originals=original_ids,
            stories=self.stories.references(slots),
            story_merges=self.stories.references(changes.merges.ravel()).reshape(-1, 2),
            story_merge_indexes=changes.merge_indexes,
            tick=tick,
            events=self._story_events(changes) + self._word_events(running_df, len(slots)),
            seen_before=first,
        )
        self._finish(entry, slots)
        return entry

    def answer(self, entry: Entry, assignments: Assignments) -> Entry:
        """Give the entry that was learnt last its clusters."""
        self.window.retag(assignments, self.seen)
        return replace(entry, assignments=assignments)

    def apply(self, entry: Entry) -> None:
        window = self.window
        if not window.end:  # the log's older entries have been trimmed
            window.first = window.end = entry.seen_before
        first = self.seen
        is_original = entry.counts.rows.lengths > 0
        is_original[entry.duplicates] = False
        window.claim_originals(entry.fingerprints, is_original)
        self._boilerplate.adopt(entry.boilerplate, entry.size)
        rows, _ = self._learn_terms(entry.counts)
        merges = entry.story_merges, entry.story_merge_indexes
        slots = self.stories.apply(rows, entry.stories, *merges, first, entry.tick)
        words = [news.subject for news in entry.events if news.type == "word_emerging"]
        window.lexicon.announced[window.lexicon.numbering.find(hashes_of(words))] = first
        self._finish(entry, slots)

    def count(self, words: Words) -> TermCounts:
        """Term counts as `decide` would make them, with nothing learnt."""
        sequences = self._analyzer.analyze(words, self.window.language_counts, learning=False)
        if self.method.filters_noise:
            sequences = self._boilerplate.strip(sequences)[0]
        return count_terms(sequences, bigrams=self.text.bigrams)

    def assign(self, counts: TermCounts) -> Assignments:
        """What the present model says of these documents."""
        return Assignments.of(self.model, counts)

    def sample(self, now: float | None) -> Sample | None:
        """A bounded sample of the window, which shares nothing with this engine."""
        rows = self.window.rows()
        size = sample_size(rows, 0 if self.recipe.clusters == "auto" else self.recipe.clusters)
        sample = take_sample(rows, self.window.lexicon, size, stream=True)
        seeds, words = self.seeds(), self._bursting()
        return sample and replace(sample, seen=self.seen, now=now, seeds=seeds, bursting=words)

    def seeds(self) -> list[Seed]:
        if self.recipe.topics and not self.method.anchors:
            raise CdcError("named topics need --method refined")
        return [self._seed(topic) for topic in self.recipe.topics]

    def has_burst(self) -> bool:
        """Whether a word that no cluster is known for has burst in the recent documents."""
        words = self._bursting()
        if self.model is None or not words:
            return False
        clusters = self.model.catalogue.clusters
        known = {word.term for c in clusters if not c.dormant for word in c.keywords[:5]}
        return not known.issuperset(words)

    def story_label(self, slot: int) -> str:
        return ", ".join(self.window.lexicon.forms[self.stories.top_terms(slot, 4)[0]])

    def _bursting(self) -> list[str]:
        window, clusters = self.window, self.recipe.clusters
        if self._bursts[0] != self.seen and self.method.filters_noise:
            limit = None if clusters == "auto" else clusters
            words = bursts.bursting(window.rows, window.lexicon.df, len(window), limit)
            self._bursts = self.seen, window.lexicon.terms[words].tolist()
        return self._bursts[1]

    def _seed(self, topic: Topic) -> Seed:
        counts = self.count(scan([*map(as_typed, topic.words), *topic.examples]))
        terms, forms = counts.vocabulary.terms.texts(), counts.vocabulary.forms.texts()
        shares = counts.rows.normalized().term_sums(len(terms))
        if not shares.any():
            raise CdcError(f"topic '{topic.name}' has only stop words or numbers: give it others")
        return Seed(
            topic.name,
            [
                Keyword(term=term, word=form, probability=share / float(shares.sum()))
                for term, form, share in zip(terms, forms, shares.tolist(), strict=True)
                if share
            ],
        )

    def _learn_terms(self, counts: TermCounts) -> tuple[Rows, Floats]:
        """Add the rows to the window. Returns them weighted for stories, and their running df."""
        window = self.window
        rows = counts.rows._replace(
            terms=window.lexicon.add(counts.vocabulary).take(counts.rows.terms)
        )
        self.stories.make_room(len(window.lexicon))
        running_df = window.lexicon.count(rows.terms, 1)
        weighted = story_rows(rows.damped(), running_df, len(window) + rows.size // 2)
        window.append_rows(rows)
        return weighted, running_df

    def _story_events(self, changes: Changes) -> list[Event]:
        stories, first = self.stories, self.seen - len(changes.slots)
        events = []
        for old in changes.merges[:, :1]:
            new = stories.current(old)[0]
            label, successor = self.story_label(new), stories.id_of(new)
            events.append(event("story_merged", stories.id_of(old[0]), label, self.seen, successor))
        for index in changes.trending.tolist():
            slot = changes.slots[index]
            label = self.story_label(slot)
            events.append(event("story_trending", stories.id_of(slot), label, first + index + 1))
        return events

    def _word_events(self, running_df: Floats, count: int) -> list[Event]:
        window, lexicon = self.window, self.window.lexicon
        rows, state = window.rows(count + TUNING.word_span), self.stories.state
        found = emerging.emerging_words(state, rows, count, running_df, len(window) - count)
        found = found[lexicon.announced[found[:, 1]] < window.first - 1]
        firsts = np.sort(np.unique(found[:, 1], return_index=True)[1])
        first = self.seen - count
        lexicon.announced[found[:, 1]] = first
        return [
            event("word_emerging", lexicon.terms[term], lexicon.forms[term], first + index + 1)
            for index, term in found[firsts].tolist()
        ]

    def _finish(self, entry: Entry, story_slots: Ints) -> None:
        window, lexicon = self.window, self.window.lexicon
        window.append_decisions(entry, story_slots)
        self.stories.expire(window.first)
        if len(lexicon) < self._check_terms_at:
            return
        used = lexicon.df[: len(lexicon)] > 0
        live = int(np.count_nonzero(used))
        if len(lexicon) >= 1.5 * live + SPARE_TERMS:
            used[self.stories.used_terms()] = True
            kept, numbers = np.flatnonzero(used), (np.cumsum(used) - 1).astype(np.int32)
            window.renumber(kept, numbers)
            self.stories.renumber(kept, numbers)
        self._check_terms_at = len(lexicon) + SPARE_TERMS // 4


def _without_rows(counts: TermCounts, dropped: Flags) -> TermCounts:
    kept = counts.rows.take(np.flatnonzero(~dropped))
    lengths = np.where(dropped, 0, counts.rows.lengths)
    return TermCounts(counts.vocabulary, Rows.of(lengths, kept.terms, kept.values))
