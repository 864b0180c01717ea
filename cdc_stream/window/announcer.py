"""The events that documents bring about: stories that merge or trend, and words that emerge."""

from dataclasses import replace

import numpy as np

from cdc_stream.arrays import hashes_of
from cdc_stream.clustering.naming.catalogue import event
from cdc_stream.entry import Arrivals
from cdc_stream.messages import Event, EventType
from cdc_stream.stories.state import NONE
from cdc_stream.stories.surges import Feed
from cdc_stream.stories.table import Changes, Stories
from cdc_stream.stories.trends import Trends
from cdc_stream.window.window import Window


class Announcer:
    """Each method takes the entry that the window ends with."""

    def __init__(self, window: Window, stories: Stories) -> None:
        self._window, self._stories, self._trends = window, stories, Trends()

    def announce(self, entry: Arrivals, changes: Changes) -> Arrivals:
        """The entry with its events."""
        window, stories, lexicon = self._window, self._stories, self._window.lexicon
        events, risen = [], {}
        merged = changes.merges[:, 0]
        positions = len(window) - entry.size + changes.merge_indexes
        for at, old, new in zip(positions.tolist(), merged, stories.current(merged), strict=True):
            label, successor = stories.label(new, lexicon.forms), stories.id_of(new)
            events.append(self._event("story_merged", stories.id_of(old), label, at, successor))
        columns = window.unlearnt.values, window.story_slots.values, window.times.values
        feed = Feed(window.first, window.rows(), *columns, lexicon.df, lexicon.announced)
        for at, slot, terms in self._trends.find(feed, entry.size, stories, lexicon.numbering):
            label = ", ".join(lexicon.forms[terms])
            if slot == NONE:
                news = self._event("word_emerging", lexicon.terms[terms[0]], label, at)
            else:
                news = self._event("story_trending", stories.id_of(slot), label, at)
            events.append(news)
            risen[news.id] = lexicon.numbering.hashes[terms].tolist()
        return replace(entry, events=events, risen_terms=risen)

    def note(self, entry: Arrivals) -> None:
        """Remember what an entry announced, here or elsewhere, so that it is not said again."""
        window, lexicon = self._window, self._window.lexicon
        for news in entry.events:
            # Format 1 logged neither the words nor the time.
            risen, index = (
                entry.risen_terms.get(news.id, []),
                news.documents - 1 - entry.seen_before,
            )
            if news.type == "word_emerging":
                hashes = np.array(risen, np.uint64) if risen else hashes_of([news.subject])
                terms = lexicon.numbering.find(hashes)
                lexicon.announced[terms[terms >= 0]] = window.end - 1
            elif news.type == "story_trending":
                time = entry.times[index] if news.time is None else news.time
                number = window.end - entry.size + index
                self._stories.note_trend(news.subject, risen, number, time, window.end)

    def _event(
        self, kind: EventType, subject: str, label: str, at: int, successor: str | None = None
    ) -> Event:
        window = self._window
        made = event(kind, subject, label, window.first + at + 1, successor)
        return made.at(window.times.values[at])
