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
def _era(state: State, number: int) -> int:
    """The first eras are short, so that a young feed soon has habits."""
    era = state.tuning.era
    return number // era + int64(2 * math.log2(1 + min(number, era) / state.tuning.first_era))


@helper
def _weigh(state: State, terms: Ints, df: Floats, documents: int, era: int) -> None:
    """A word says little of an event if the feed was already in the habit of using it.

    The more a feed keeps to the same words, as tickets and reports do, the less habit that takes.
    """
    tuning, sameness, summed = state.tuning, state.sameness[0], float32(0)
    scale = float32(sameness / tuning.shared_wording)
    for cell in range(len(terms)):
        wording = state.wording[np.uint32(terms[cell])]
        if wording.era != era:
            share = (df[cell] - 1) / (documents + tuning.unseen_documents)
            wording.habit = wording.share if wording.era == era - 1 else share
            wording.era, wording.share = era, share
        wording.weight = float32(1) / (float32(1) + (wording.habit * scale) ** 4)
        summed += wording.habit
    state.sameness[0] += (summed - sameness * len(terms)) / tuning.sameness_terms


@helper
def _similarity(state: State, slot: int) -> tuple[float, float]:
    """To the distribution in the probe; and its terms' mass there, over the heaviest term's."""
    story, pairs, count = state.stories[slot], state.scratch, np.uint64(0)
    heaviest = float32(0)
    for cell in range(np.uint64(story.length)):
        heaviest = max(heaviest, state.masses[slot, cell])
        state.shared[count] = cell
        count += np.uint64(state.probe[np.uint32(state.terms[slot, cell])] > 0)
    scale, cover = float32(1 / story.mass), float32(0)
    for pair in range(count):
        index = np.uint32(state.shared[pair])
        term = np.uint32(state.terms[slot, index])
        weight = state.wording[term].weight
        pairs[0, pair] = state.probe[term] * weight
        pairs[1, pair] = state.masses[slot, index] * scale * weight
        cover += pairs[1, pair]
    return paired_overlap(pairs, int64(count)) / (2 * math.log(2)), cover / (heaviest * scale)


@helper
def _ask_for_story(state: State, slot: int, terms: int) -> None:
    """Stories lie scattered over more memory than the cache holds. Most are of one document, and
    so have about as many `terms` as the present one."""
    prefetch(state.stories, slot, 0)
    prefetch(state.stories, slot, CACHE_LINE - 1)
    for offset in range(0, 4 * terms, CACHE_LINE):
        prefetch(state.terms, slot, offset)
        prefetch(state.masses, slot, offset)


@helper
def _decay(clock: float, since: float, half_life: float) -> float:
    return float32(np.exp2(float32((since - clock) / half_life)))


@helper
def _bonus(state: State, slot: int, clock: float) -> float:
    story, tuning = state.stories[slot], state.tuning
    size = story.size * _decay(clock, story.clock, tuning.half_life)
    return 1 + tuning.size_bonus * math.log(float32(1 + size))


@helper
def _age(state: State, slot: int, clock: float) -> None:
    story, tuning = state.stories[slot], state.tuning
    factor = _decay(clock, story.clock, tuning.slow_half_life)
    story.size *= _decay(clock, story.clock, tuning.half_life)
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
    scale = float32(_bonus(state, slot, story.clock) ** 2 / story.mass)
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
        _post(state, terms[cell], slot, math.sqrt(mass * scale))
    for cell in range(story.length):
        state.probe[np.uint32(state.terms[slot, cell])] = 0


@helper
def _nominate(state: State, terms: Ints, shares: Floats, least: float) -> int:
    """Put the likeliest stories in `state.nominees`, and return how many there are."""
    count = np.uint64(0)
    for cell in range(len(terms)):
        term, root = np.uint32(terms[cell]), float32(math.sqrt(shares[cell]))
        if state.wording[term].weight < state.tuning.least_weight:
            continue
        root *= state.wording[term].weight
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
        _ask_for_story(state, state.touched[index], len(terms))
    return found


@helper
def _match(state: State, terms: Ints, shares: Floats, clock: float) -> tuple[int, int]:
    """The best story and the runner-up, each NONE unless it scores enough to join."""
    tuning = state.tuning
    found = _nominate(state, terms, shares, tuning.join_score)  # votes about bound a score
    best = second = NONE
    best_score = second_score = 0.0
    for cell in range(len(terms)):
        state.probe[terms[cell]] = shares[cell]
    for nominee in range(found):
        slot = resolve(state, int64(state.nominees[nominee]))
        story = state.stories[slot]
        if not story.live or slot in (best, second):
            continue
        similarity, cover = _similarity(state, slot)
        if similarity < tuning.min_similarity + tuning.min_similarity_per_term * len(terms):
            continue
        bonus = _bonus(state, slot, clock)
        if cover < tuning.min_cover or similarity * bonus < tuning.join_score:
            continue
        score = similarity * (bonus + tuning.likeness)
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
    similarity = _similarity(state, other)[0]
    for cell in range(story.length):
        state.probe[state.terms[one, cell]] = 0
    tuning, smaller = state.tuning, min(story.mass, state.stories[other].mass)
    return similarity > tuning.merge_similarity + tuning.merge_caution * math.log(smaller)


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
    _absorb(state, one, state.terms[other, : b.length], state.masses[other, : b.length])
    a.last = b.last = number
    b.merged_into = one
    return other


@kernel
def follow(state: State, batch: Batch) -> None:
    """Give each document its story, in order."""
    rows, given, founded, merged = batch.rows, batch.given_merges, 0, 0
    for document in range(len(batch.slots)):
        clock, number = batch.clocks[document], batch.first_number + document
        terms = rows.terms[rows.starts[document] : rows.starts[document + 1]]
        shares = rows.values[rows.starts[document] : rows.starts[document + 1]]
        for term in rows.terms[rows.starts[document + 1] :][: len(terms) + 4]:
            prefetch(state.posted, term, 0)
            prefetch(state.strengths, term, 0)
            prefetch(state.wording, term, 0)
        df = batch.df[rows.starts[document] :]
        _weigh(state, terms, df, batch.documents + document, _era(state, number))
        while merged < len(given) and given[merged, 0] == document:
            _merge(state, int64(given[merged, 1]), int64(given[merged, 2]), clock, number)
            merged += 1
        slot = int64(batch.slots[document])
        if slot < NONE:
            slot = int64(batch.slots[-2 - slot])
        elif slot == NONE and len(terms):
            slot, second = _match(state, terms, shares, clock)
            if slot == NONE and len(batch.hints):
                slot = int64(batch.hints[document])
                slot = int64(batch.slots[-2 - slot]) if slot < NONE else slot
            if slot == NONE:
                slot = int64(batch.free[founded])
                batch.founders[founded] = document
                state.stories[slot].live = True
                founded += 1
                _ask_for_story(state, batch.free[min(founded, len(batch.free) - 1)], len(terms))
            elif second != NONE and _are_twins(state, slot, second):
                batch.merges[document] = _merge(state, slot, second, clock, number)
        if slot == NONE:
            batch.slots[document] = NONE
            continue
        slot = batch.slots[document] = resolve(state, slot)
        story = state.stories[slot]
        if story.mass == 0:
            story.clock = clock
            story.born = story.born or number + 1
        else:
            _age(state, slot, clock)
        story.size += 1
        story.last = number
        _absorb(state, slot, terms, shares)
