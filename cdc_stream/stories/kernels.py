"""Matching documents to stories.

A story keeps its heaviest terms. A term keeps the last few stories that used it, which bounds the
work for common terms: these short posting lists only nominate, and the best nominees are then
scored in full by similarity = 1 − JS in bits.
"""

import math

import numpy as np

from cdc_stream.arrays import Floats, Ints, float32, helper, int64, kernel
from cdc_stream.arrays.lanes import (
    WIDTH,
    index_of_least,
    load,
    maximum,
    pushed,
    same_bits,
    splat,
    store,
)
from cdc_stream.arrays.machine import CACHE_LINE, prefetch, trailing_zeros
from cdc_stream.clustering.information.divergence import paired_overlap
from cdc_stream.stories.state import NOMINEES, NONE, POSTINGS, STORY_TERMS, Batch, State


@helper
def resolve(state: State, slot: int) -> int:
    while state.stories[slot].merged_into != NONE:
        slot = int64(state.stories[slot].merged_into)
    return slot


@helper
def _similarity(state: State, slot: int) -> float:
    """To the distribution in the probe."""
    story, pairs, count = state.stories[slot], state.scratch, np.uint64(0)
    scale = float32(1 / story.mass)
    for cell in range(np.uint64(story.length)):
        pairs[0, count] = share = state.probe[np.uint32(state.terms[slot, cell])]
        pairs[1, count] = state.masses[slot, cell] * scale
        count += np.uint64(share > 0)
    return paired_overlap(pairs, int64(count)) / (2 * math.log(2))


@helper
def _ask_for_story(state: State, slot: int) -> None:
    """Stories lie scattered over more memory than the cache holds."""
    prefetch(state.stories, slot, 0)
    prefetch(state.stories, slot, CACHE_LINE - 1)
    for offset in range(0, STORY_TERMS * 4, CACHE_LINE):
        prefetch(state.terms, slot, offset)
        prefetch(state.masses, slot, offset)


@helper
def _decay(clock: float, since: float, half_life: float) -> float:
    return float32(np.exp2(float32((since - clock) / half_life)))


@helper
def _bonus(state: State, slot: int, clock: float) -> float:
    story, tuning = state.stories[slot], state.tuning
    size = story.size * _decay(clock, story.clock, tuning.half_life)
    slow = tuning.slow_size_share * story.slow_size
    size += slow * _decay(clock, story.clock, tuning.slow_half_life)
    return 1 + tuning.size_bonus * math.log(float32(1 + size))


@helper
def _age(state: State, slot: int, clock: float) -> None:
    story, tuning = state.stories[slot], state.tuning
    factor = _decay(clock, story.clock, tuning.slow_half_life)
    story.size *= _decay(clock, story.clock, tuning.half_life)
    story.slow_size *= factor
    story.clock = clock
    factor = max(factor, float32(0.25))  # a story that wakes keeps some of its words
    story.mass *= factor
    for column in range(0, story.length, WIDTH):
        masses = load(state.masses, slot, column) * splat(factor)
        store(state.masses, slot, column, maximum(masses, splat(1e-12)))


@helper
def _post(state: State, term: int, slot: int, strength: float) -> None:
    story, posted = splat(np.int32(slot)), load(state.posted, term, 0)
    lost = min(trailing_zeros(same_bits(posted, story)), POSTINGS)
    store(state.posted, term, 0, pushed(story, posted, lost))
    store(state.strengths, term, 0, pushed(splat(strength), load(state.strengths, term, 0), lost))


@helper
def _absorb(state: State, slot: int, terms: Ints, masses: Floats) -> None:
    """Add masses to a story, and put the story first in the posting list of each term."""
    story = state.stories[slot]
    for cell in range(len(terms)):
        story.mass += masses[cell]
    bonus = _bonus(state, slot, story.clock)
    for cell in range(story.length):
        state.probe[np.uint32(state.terms[slot, cell])] = cell + 1
    for cell in range(len(terms)):
        term, mass = np.uint32(terms[cell]), masses[cell]
        index = int64(state.probe[term]) - 1
        if index >= 0:
            mass += state.masses[slot, index]
        elif story.length < STORY_TERMS:
            index = int64(story.length)
            story.length += 1
        else:
            index = index_of_least(state.masses, slot, STORY_TERMS)
            if state.masses[slot, index] >= mass:
                continue
            state.probe[np.uint32(state.terms[slot, index])] = 0
        state.terms[slot, index], state.masses[slot, index] = term, mass
        _post(state, terms[cell], slot, math.sqrt(mass / story.mass) * bonus)
    for cell in range(story.length):
        state.probe[np.uint32(state.terms[slot, cell])] = 0


@helper
def _nominate(state: State, terms: Ints, shares: Floats, least: float) -> int:
    """Put the likeliest stories in `state.nominees`, and return how many there are."""
    count = np.uint64(0)
    for cell in range(len(terms)):
        term, root = np.uint32(terms[cell]), float32(math.sqrt(shares[cell]))
        empty = same_bits(load(state.strengths, term, 0), splat(0.0))
        for posting in range(np.uint64(min(trailing_zeros(empty), POSTINGS))):
            slot = np.uint32(state.posted[term, posting])
            state.touched[count] = slot
            count += np.uint64(state.votes[slot] == 0)
            state.votes[slot] += root * state.strengths[term, posting]
    rivals, lacks = np.uint64(0), state.scratch
    for index in range(count):
        slot = np.uint32(state.touched[index])
        votes, state.votes[slot] = state.votes[slot], 0
        state.touched[rivals], lacks[0, rivals] = slot, -votes
        rivals += np.uint64(votes > float32(least))
    store(lacks, 0, rivals, splat(0.0))
    found = min(int64(rivals), NOMINEES)
    for rank in range(found):
        index = index_of_least(lacks, 0, int64(rivals))
        state.nominees[rank], lacks[0, index] = state.touched[index], 0
        _ask_for_story(state, state.touched[index])
    return found


@helper
def _match(state: State, terms: Ints, shares: Floats, clock: float) -> tuple[int, int]:
    """The best story and the runner-up, each NONE unless it scores enough to join."""
    tuning = state.tuning
    found = _nominate(state, terms, shares, 0.6 * tuning.join_score)
    best = second = NONE
    best_score = second_score = tuning.join_score
    for cell in range(len(terms)):
        state.probe[terms[cell]] = shares[cell]
    for nominee in range(found):
        slot = resolve(state, int64(state.nominees[nominee]))
        story = state.stories[slot]
        if not story.live or slot in (best, second):
            continue
        similarity = _similarity(state, slot)
        if similarity < tuning.min_similarity + tuning.min_similarity_per_term * len(terms):
            continue
        score = similarity * _bonus(state, slot, clock)
        if score > best_score:
            best, best_score, second, second_score = slot, score, best, best_score
        elif score > second_score:
            second, second_score = slot, score
    for cell in range(len(terms)):
        state.probe[terms[cell]] = 0
    return best, second


@helper
def _are_twins(state: State, one: int, other: int) -> bool:
    story = state.stories[one]
    for cell in range(story.length):
        state.probe[state.terms[one, cell]] = state.masses[one, cell] / story.mass
    similarity = _similarity(state, other)
    for cell in range(story.length):
        state.probe[state.terms[one, cell]] = 0
    return similarity > state.tuning.merge_similarity


@helper
def _merge(state: State, one: int, other: int, clock: float, number: int) -> int:
    """Merge two stories, and return the slot that is given up. The older id wins."""
    one, other = resolve(state, one), resolve(state, other)
    if one == other:
        return NONE
    a, b = state.stories[one], state.stories[other]
    if a.born > b.born or (a.born == b.born and a.id > b.id):
        one, other, a, b = other, one, b, a
    _age(state, one, clock)
    _age(state, other, clock)
    a.size += b.size
    a.slow_size += b.slow_size
    a.trending |= b.trending
    _absorb(state, one, state.terms[other, : b.length], state.masses[other, : b.length])
    a.last = b.last = number
    b.merged_into = one
    return other


@kernel
def follow(state: State, batch: Batch) -> None:
    """Give each document its story, in order."""
    rows, given, tuning, founded, merged = batch.rows, batch.given_merges, state.tuning, 0, 0
    fading = 0.5 ** (batch.tick / tuning.half_life)
    slow_fading = 0.5 ** (batch.tick / tuning.slow_half_life)
    for document in range(len(batch.slots)):
        state.volumes[0] = state.volumes[0] * fading + 1
        state.volumes[1] = state.volumes[1] * slow_fading + 1
        clock, number = batch.clock + batch.tick * (document + 1), batch.first_number + document
        terms = rows.terms[rows.starts[document] : rows.starts[document + 1]]
        shares = rows.values[rows.starts[document] : rows.starts[document + 1]]
        for term in rows.terms[rows.starts[document + 1] :][: len(terms) + 4]:
            prefetch(state.posted, term, 0)
            prefetch(state.strengths, term, 0)
        while merged < len(given) and given[merged, 0] == document:
            _merge(state, int64(given[merged, 1]), int64(given[merged, 2]), clock, number)
            merged += 1
        slot = int64(batch.slots[document])
        if slot < NONE:
            slot = int64(batch.slots[-2 - slot])
        elif slot == NONE and len(terms):
            slot, second = _match(state, terms, shares, clock)
            if slot == NONE:
                slot = int64(batch.free[founded])
                batch.founders[founded] = document
                state.stories[slot].live = True
                founded += 1
                _ask_for_story(state, batch.free[min(founded, len(batch.free) - 1)])
            elif second != NONE and _are_twins(state, slot, second):
                batch.merges[document] = _merge(state, slot, second, clock, number)
        if slot == NONE:
            batch.slots[document] = NONE
            continue
        slot = batch.slots[document] = resolve(state, slot)
        story = state.stories[slot]
        if story.slow_size == 0:
            story.clock = clock
            story.born = story.born or number + 1
        _age(state, slot, clock)
        story.size += 1
        story.slow_size += 1
        story.last = number
        _absorb(state, slot, terms, shares)

        usual = (story.slow_size - story.size) / max(state.volumes[1] - state.volumes[0], 1)
        expected = usual * state.volumes[0]
        if story.trending:
            story.trending = story.size > max(expected * 1.5, tuning.trend_size / 2)
        elif state.volumes[1] > 2 * state.volumes[0]:  # before that, nothing has a past
            story.trending = story.size >= tuning.trend_size + tuning.trend_jump * expected
            batch.trending[document] = story.trending
