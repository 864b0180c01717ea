"""One pass over documents in order of time, which finds the stories and the words that surge.

A story trends when its share of the feed jumps, and so does that of a word that its documents
share. The word is what makes it news: a new story may only have taken over from a neighbour.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from cdc_stream.arrays import Flags, Floats, Ints, Rows, helper, int64, kernel
from cdc_stream.stories.state import LABEL_WORDS, NONE
from cdc_stream.stories.tuning import TUNING, Tuning

SURGE = np.dtype(
    [
        ("at", np.int64),  # the place of the document that made it certain,
        ("position", np.int64),  # and its position in the window
        ("slot", np.int32),  # NONE for words alone
        ("terms", np.int32, LABEL_WORDS),  # those that rose, chief first, and then NONE
    ]
)

TERM_TALLY = np.dtype(
    [
        ("ahead", np.int32),  # its documents after the present one,
        ("recent", np.int32),  # in the span,
        ("inside", np.int32),  # in the time that a surge took,
        ("shared", np.int16),  # and of that surge
        ("uses", np.int16),  # how often those use it
    ]
)

STORY_TALLY = np.dtype([(name, np.int32) for name in ("recent", "last", "quiet_until")])
"""A story's documents in the history, the place after its last, and where it may trend again."""

_MEMBERS = 64
"""A surge is judged by its newest so many documents."""
_RISEN = 2.0
"""The jump of a word that rises with others."""
_USES = 5
"""A label prefers words that documents repeat, up to so many times."""


class Feed(NamedTuple):
    """The window, by position."""

    first: int
    rows: Rows
    unlearnt: Flags
    slots: Ints
    times: Floats
    df: Ints
    announced: Ints


class Sweep(NamedTuple):
    tuning: Tuning
    feed: Feed
    order: Ints
    """The positions of the window's newest documents, by time. A place is an index in these."""
    slots: Ints
    """Each place's story, with merges resolved."""
    words: Ints
    """`feed.rows.terms`, for short."""
    terms: Any
    tallies: Any
    """Both are scratch, and zero between uses."""
    previous: Ints
    """For each place, the one before it in its story."""
    members: Ints
    scores: Floats
    surges: Any
    """The trends that were announced, and then those that are found."""


def new_sweep(feed: Feed, order: Ints, slots: Ints, terms: Any, tallies: Any, told: Any) -> Sweep:
    surges = np.zeros(len(told) + 2 * len(order) + 1, SURGE)
    surges[: len(told)] = told
    scratch = np.empty(len(order), np.int64), np.empty(_MEMBERS, np.int64), np.empty(LABEL_WORDS)
    return Sweep(TUNING, feed, order, slots, feed.rows.terms, terms, tallies, *scratch, surges)


@helper
def _cells(sweep: Sweep, place: int) -> slice:
    starts, position = sweep.feed.rows.starts, sweep.order[place]
    return slice(starts[position], starts[position + 1])


@helper
def _learnt(sweep: Sweep, place: int) -> slice:
    """The cells that count in df: none of a copy's."""
    starts, position = sweep.feed.rows.starts, sweep.order[place]
    return slice(starts[position], starts[position + 1 - sweep.feed.unlearnt[position]])


@helper
def _so_far(sweep: Sweep, place: int) -> int:
    """The window's documents up to and with this one."""
    return len(sweep.feed.slots) - len(sweep.order) + place + 1


@helper
def _before_span(sweep: Sweep, term: int) -> int:
    """The window's documents with this word that came before the span."""
    tally = sweep.terms[np.uint32(term)]
    return int64(sweep.feed.df[np.uint32(term)] - tally.ahead - tally.recent)


@helper
def _evidence(count: int, among: int, before: int, earlier: int, jump: float) -> float:
    """The log-likelihood ratio of two rates against one; 0 unless the rate rose by `jump`."""
    if count * earlier < jump * among * (before + 0.5):
        return 0.0
    rate = (count + before) / (among + earlier)
    fall = before * math.log(max(before, 1) / (earlier * rate))
    return count * math.log(count / (among * rate)) + fall


@helper
def _share(sweep: Sweep, members: int, step: int) -> None:
    for member in sweep.members[:members]:
        cells = _cells(sweep, member)
        for cell in range(cells.start, cells.stop):
            tally = sweep.terms[sweep.words[cell]]
            tally.shared += step
            tally.uses += step * min(int64(sweep.feed.rows.values[cell]), _USES)


@helper
def _describe(sweep: Sweep, members: int, words: Ints) -> float:
    """Fill in the shared words that rose, chief first. Returns the most evidence that one has."""
    place, start, scores, most = sweep.members[0], sweep.members[members - 1], sweep.scores, 0.0
    tuning, among = sweep.tuning, place - start + 1
    for other in range(start, place + 1):
        for term in sweep.words[_learnt(sweep, other)]:
            sweep.terms[term].inside += 1
    words[:], scores[:] = NONE, 0
    for member in sweep.members[:members]:
        for term in sweep.words[_cells(sweep, member)]:
            tally = sweep.terms[term]
            if tally.shared < tuning.word_cover * members or term in words:
                continue
            before = sweep.feed.df[term] - tally.ahead - tally.inside
            count = max(tally.inside, tally.shared)  # copies count for a trend
            found = _evidence(count, among, before, _so_far(sweep, start) - 1, _RISEN)
            if count >= tuning.surge_documents and tally.shared >= tuning.story_part * count:
                most = max(most, found)
            score = math.sqrt(max(found, 0.0) * tally.shared / count) * tally.uses
            for rank in range(LABEL_WORDS):
                if score > scores[rank]:
                    score, scores[rank] = scores[rank], score
                    term, words[rank] = words[rank], term
    for other in range(start, place + 1):
        for term in sweep.words[_cells(sweep, other)]:
            sweep.terms[term].inside = 0
    return most


@helper
def _story_surge(sweep: Sweep, place: int, slot: int) -> int:
    """How many of the story's last documents, left in `members`, make the surest jump; or 0."""
    tuning, other, best, most = sweep.tuning, place, 0, sweep.tuning.story_evidence
    for count in range(1, _MEMBERS + 1):
        among = place - other + 1
        earlier = min(place + 1, tuning.history) - among
        if other == NONE or among > tuning.span or earlier < tuning.least_past:
            break
        sweep.members[count - 1], other = other, sweep.previous[other]
        if count >= tuning.story_documents:
            before = sweep.tallies[slot].recent - count
            evidence = _evidence(count, among, before, earlier, tuning.story_jump)
            if evidence > most:
                best, most = count, evidence
    return best


@helper
def _are_bridged(sweep: Sweep, place: int, words: Ints, told: Ints) -> bool:
    """Whether the span's documents with these words often have rare ones of a trend that was told:
    an event has several names, and some documents use two."""
    tuning, having, both = sweep.tuning, 0, 0
    for other in range(max(place - tuning.span, 0), place + 1):
        has_own = has_told = False
        for term in sweep.words[_cells(sweep, other)]:
            if _before_span(sweep, term) < tuning.rare_share * _so_far(sweep, place):
                has_own, has_told = has_own or term in words, has_told or term in told
        having, both = having + has_own, both + (has_own and has_told)
    return both >= max(tuning.bridging_share * having, 2)


@helper
def _trends(sweep: Sweep, place: int, slot: int, known: int) -> bool:
    """If so, it is described in the next of `surges`."""
    tuning, members = sweep.tuning, _story_surge(sweep, place, slot)
    if not members:
        return False
    _share(sweep, members, 1)
    is_new = True
    for told in sweep.surges[:known]:
        is_near = abs(told.at - place) < tuning.history
        if is_near and told.slot == slot:
            sweep.tallies[slot].quiet_until = told.at + tuning.history
        # Those of an event's documents that lack times lie far from the rest, yet came with them.
        if told.slot != NONE and (is_near or abs(told.position - sweep.order[place]) < tuning.span):
            is_new &= told.slot != slot
            for term in told.terms:  # another story may tell of the same event
                is_new &= term == NONE or sweep.terms[term].shared < tuning.word_cover * members
    is_new = is_new and _describe(sweep, members, sweep.surges[known].terms) > tuning.story_words
    _share(sweep, members, -1)
    for told in sweep.surges[: known * is_new]:
        if told.slot != NONE and abs(told.at - place) < tuning.span:
            is_new &= not _are_bridged(sweep, place, sweep.surges[known].terms, told.terms)
    return is_new


@helper
def _rise(sweep: Sweep, term: int, place: int) -> float:
    """The word's share of the span, over its share before."""
    span, tally = sweep.tuning.span, sweep.terms[np.uint32(term)]
    before = _before_span(sweep, term)
    return float(tally.recent * (_so_far(sweep, place) - span) / (span * (before + 0.5)))


@helper
def _is_due(sweep: Sweep, term: int, place: int, jump: float) -> bool:
    """A close look at a word costs a span, so it comes as it crosses the line, and seldom after."""
    tuning, feed, tally = sweep.tuning, sweep.feed, sweep.terms[np.uint32(term)]
    count, before = tally.recent, _before_span(sweep, term)
    earlier, passed = max(_so_far(sweep, place) - tuning.span, 0), 0
    while passed < 2 and (
        (count - tuning.word_surplus) * earlier >= jump * tuning.span * (before + 0.5)
        and count >= tuning.word_documents
        and feed.announced[term] < feed.first
        and _evidence(count, tuning.span, before, earlier, 1.0) > tuning.word_evidence
    ):
        count, passed = count - 1, passed + 1
    return passed == 1 or (passed == 2 and tally.recent % 16 == 0)


@helper
def _emerges(sweep: Sweep, place: int, word: int, known: int) -> bool:
    """Unless it comes with words that were announced. If so, it is the next of `surges`."""
    feed, members, told = sweep.feed, 0, 0
    for other in range(place, max(place - sweep.tuning.span, -1), -1):
        if members < _MEMBERS and word in sweep.words[_learnt(sweep, other)]:
            sweep.members[members] = other
            members += 1
            for term in sweep.words[_cells(sweep, other)]:
                if feed.announced[term] >= feed.first and _rise(sweep, term, place) > _RISEN:
                    told += 1
                    break
    if told >= sweep.tuning.told_share * members:
        return False
    words = sweep.surges[known].terms
    _share(sweep, members, 1)
    _describe(sweep, members, words)
    _share(sweep, members, -1)
    moved = word
    for rank in range(LABEL_WORDS):  # it goes first, as it is the event's subject
        moved, words[rank] = words[rank], moved
        if moved == word:
            break
    for term in words:
        if term != NONE:
            feed.announced[term] = feed.first + len(feed.slots) - 1
    return True


@helper
def _found(sweep: Sweep, known: int, place: int, slot: int) -> int:
    surge = sweep.surges[known]
    surge.at, surge.position, surge.slot = place, sweep.order[place], slot
    return known + 1


@kernel
def find_surges(sweep: Sweep, start: int, known: int) -> int:
    """From place `start` on. They follow the `known` ones in `surges`; returns how many in all."""
    tuning, feed, size = sweep.tuning, sweep.feed, len(sweep.order)
    jump = tuning.word_jump_per_term * len(feed.rows.terms) / len(feed.slots)
    jump = min(max(jump, tuning.word_jump_limits[0]), tuning.word_jump_limits[1])
    counted = max(start - tuning.span, 0)
    for place in range(counted, size):
        for term in sweep.words[_learnt(sweep, place)]:
            tally = sweep.terms[np.uint32(term)]
            tally.ahead += place >= start
            tally.recent += place < start
    for place in range(size):
        slot = int64(sweep.slots[place])
        if place >= tuning.history and sweep.slots[place - tuning.history] != NONE:
            sweep.tallies[sweep.slots[place - tuning.history]].recent -= 1
        if slot != NONE:
            story = sweep.tallies[slot]
            story.recent += 1
            sweep.previous[place], story.last = story.last - 1, place + 1
        if place < start:
            continue
        if place >= tuning.span:
            for term in sweep.words[_learnt(sweep, place - tuning.span)]:
                sweep.terms[np.uint32(term)].recent -= 1
        for term in sweep.words[_learnt(sweep, place)]:
            tally = sweep.terms[np.uint32(term)]
            tally.ahead -= 1
            tally.recent += 1
        for term in sweep.words[_learnt(sweep, place)]:
            if _is_due(sweep, term, place, jump) and _emerges(sweep, place, term, known):
                known = _found(sweep, known, place, NONE)
                break  # which bounds `surges`
        is_due = slot != NONE and place >= sweep.tallies[slot].quiet_until
        if is_due and _trends(sweep, place, slot, known):
            known = _found(sweep, known, place, slot)
    for place in range(size):
        if place >= size - tuning.span:
            for term in sweep.words[_cells(sweep, place)]:
                sweep.terms[np.uint32(term)].recent = 0
        if sweep.slots[place] != NONE:
            story = sweep.tallies[sweep.slots[place]]
            story.recent = story.last = story.quiet_until = 0
    return known
