"""Which documents are looked through for surges, in order of their own times; and what was found.

Usually they are the newest. When many arrive long after their time, as in a file that is unsorted
or newest first, the whole window is looked through now and then.
"""

from typing import NamedTuple

import numpy as np

from cdc_stream.arrays import Floats, Ints, Numbering, grown
from cdc_stream.stories.state import LABEL_WORDS, NONE
from cdc_stream.stories.surges import STORY_TALLY, SURGE, TERM_TALLY, Feed, find_surges, new_sweep
from cdc_stream.stories.table import Stories
from cdc_stream.stories.tuning import TUNING


class Surge(NamedTuple):
    position: int
    """In the window, of the document that made it certain."""
    slot: int
    """The story, or NONE for words alone."""
    terms: Ints


class Trends:
    def __init__(self) -> None:
        self._newest: Ints = np.zeros(0, np.int64)
        """The numbers of the newest documents before number `_end`, by time."""
        self._end = 0
        self._terms, self._tallies = np.zeros(0, TERM_TALLY), np.zeros(0, STORY_TALLY)

    def find(self, feed: Feed, new: int, stories: Stories, terms: Numbering) -> list[Surge]:
        """What the window's last `new` documents bring to light."""
        order, start = self._stretch(feed, new)
        if start >= len(order):
            return []
        self._terms = grown(self._terms, len(feed.df))
        self._tallies = grown(self._tallies, len(stories.state.stories))
        trended, told = stories.trended, np.zeros(len(stories.trended), SURGE)
        told["at"] = places(trended, feed.times[order], feed.first + order)
        told["at"][trended["time"] < feed.times[order[0]]] = -TUNING.history
        told["position"] = trended["number"] - feed.first
        told["slot"] = stories.current(trended["slot"])
        told["terms"] = terms.find(trended["terms"].flatten()).reshape(-1, LABEL_WORDS)
        slots = stories.current(feed.slots[order])
        sweep = new_sweep(feed, order, slots, self._terms, self._tallies, told)
        found = sweep.surges[len(told) : find_surges(sweep, start, len(told))]
        return [Surge(int(at), int(slot), words[words != NONE]) for _, at, slot, words in found]

    def _stretch(self, feed: Feed, new: int) -> tuple[Ints, int]:
        """Positions by time, up to the newest; and the first place that is to be judged."""
        times, size, kept = feed.times, len(feed.times), 2 * TUNING.history
        old, known = size - new, self._newest - feed.first
        if not len(known) or known.min() < 0:
            known, self._end = known[:0], feed.first
        known = _by_time(times, known, np.arange(self._end - feed.first, old))[-kept:]
        order = _by_time(times, known, np.arange(old, size))
        self._newest, self._end = feed.first + order[-kept:], feed.first + size
        least = 0
        if len(known) < old:
            late = times[-max(new, TUNING.span) :] < times[known[TUNING.history]]
            if late.mean() > TUNING.late_share:
                is_due = (feed.first + size) % (1 << (size // 128).bit_length()) < new
                return (_by_time(times, np.arange(size)), 0) if is_due else (order, len(order))
            order, least = order[np.argmax(order == known[0]) :], TUNING.history
        judged = least + np.flatnonzero(order[least:] >= old)
        start = int(judged[0]) if len(judged) else len(order)
        skipped = max(start - TUNING.history, 0)
        return order[skipped:], start - skipped


def places(trended: np.ndarray, times: Floats, numbers: Ints) -> Ints:
    """Where these trends lie among documents that are ordered by time, and then by number."""
    # Complex numbers are ordered by their real parts first.
    keys = trended["time"] + 1j * trended["number"]
    return np.asarray(np.searchsorted(times + 1j * numbers, keys))


def _by_time(times: Floats, *parts: Ints) -> Ints:
    positions = np.concatenate(parts)
    return positions.take(np.argsort(times[positions], kind="stable"))
