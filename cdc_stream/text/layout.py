"""What a text's layout shows not to be its message: signatures, notices, quoted replies, symbols.

Nothing here is learnt, so it holds from a feed's first document and for the rarest signature.
"""

from typing import NamedTuple

import numpy as np

from cdc_stream.arrays import Flags, Hashes, Ints, helper, kernel
from cdc_stream.text import phrases
from cdc_stream.text.marks import (
    BAR,
    CAPITAL,
    CAPS_LOCK,
    CLAUSE,
    COLON,
    COMMA,
    DASHES,
    EMOJI,
    ENCODED,
    LINE,
    LINK,
    NUMBER,
    PARAGRAPH,
    QUESTION,
    QUOTED,
    RULE,
    SENTENCE,
    STOP,
)  # fmt: skip
from cdc_stream.text.scan import Words

MESSAGE, QUOTE, ASIDE, JUNK = range(4)
"""A word's role. An aside is a greeting, signature, notice or footer."""

NAME_WORDS, CARD_WORDS, ATTRIBUTION_WORDS, NOTICE_WORDS, SIGNATURE_WORDS = 4, 14, 25, 50, 60
"""The most that each is taken to have. More finds longer ones, and takes more by mistake."""
SUBJECT_WORDS = 3
"""Fewer words may be only a subject, with the message still to come."""
LONG_MESSAGE, HARMLESS_SHARE = 40, 0.4
"""Beside so many words, this share of others cannot decide, and in a forum they tell the thread."""


class Wording(NamedTuple):
    """A batch word by word, function words included. The first three are as in `Words`."""

    tokens: Ints
    starts: Ints
    marks: Ints
    roles: Ints
    keys: Hashes
    """For each form, a hash that ignores its case…"""
    language_bits: Hashes
    """…the languages in which it is a function word…"""
    is_function: Flags
    """…and whether it is one in any, or a single letter."""
    phrases: Hashes


def read_layout(words: Words, keys: Hashes, language_bits: Hashes) -> Wording:
    roles, table = np.zeros(len(words.tokens), np.uint8), phrases.phrase_table()
    is_function = (language_bits != 0) | (np.diff(words.forms.starts) <= len("a\n"))
    forms = keys, language_bits, is_function
    wording = Wording(words.tokens, words.starts, words.marks, roles, *forms, table)
    _read(wording)
    return wording


@helper
def text_of(batch: Wording, document: int) -> Wording:
    """One document. Its `marks` have one more cell, for what follows its last word."""
    start, end = batch.starts[document], batch.starts[document + 1]
    marks = batch.marks[start + document : end + document + 1]
    tokens, roles = batch.tokens[start:end], batch.roles[start:end]
    keys, bits, is_function = batch.keys, batch.language_bits, batch.is_function
    return Wording(tokens, batch.starts, marks, roles, keys, bits, is_function, batch.phrases)


@helper
def message_bounds(roles: Ints) -> tuple[int, int]:
    """The first word of a text's message, and the place after its last."""
    first, end = 0, len(roles)
    while end and roles[end - 1] != MESSAGE:
        end -= 1
    while first < end and roles[first] != MESSAGE:
        first += 1
    return first, end


@helper
def marked_before(text: Wording, at: int, marks: int, end: int) -> int:
    """The first word after this one that has one of these marks, or else `end`."""
    at += 1
    while at < end and not text.marks[np.uint64(at)] & marks:
        at += 1
    return at


@helper
def next_marked(text: Wording, at: int, marks: int) -> int:
    return marked_before(text, at, marks, len(text.tokens))


@helper
def give(text: Wording, start: int, end: int, role: int) -> None:
    for at in range(start, end):
        text.roles[at] = max(text.roles[at], role)


@helper
def is_function_word(text: Wording, at: int) -> bool:
    return bool(text.is_function[np.uint32(text.tokens[np.uint64(at)])])


@helper
def is_request(text: Wording, start: int, end: int) -> bool:
    """Whether these words ask something, or speak of their writer, as a signature seldom does."""
    return text.marks[end] & QUESTION != 0 or _count(text, start, end, phrases.MYSELF, 0) > 0


@helper
def _phrase(text: Wording, at: int) -> tuple[int, int]:
    return phrases.phrase_at(text.phrases, text.keys, text.tokens, at)


@helper
def _count(text: Wording, start: int, end: int, kind: int, followed_by: int) -> int:
    """How many phrases of a kind start among these words."""
    count = 0
    for at in range(start, min(end, len(text.tokens))):
        kinds, stop = _phrase(text, at)
        count += kinds & kind != 0 and text.marks[stop] & followed_by == followed_by
    return count


@helper
def _name_end(text: Wording, start: int) -> int:
    """The end of the clause, if it is a few words that all have capitals; else `start`."""
    for at in range(start, min(start + NAME_WORDS, len(text.tokens))):
        mark = text.marks[at]
        if not (mark & CAPITAL or (mark & CAPS_LOCK and not is_function_word(text, at))):
            break
        if at + 1 == len(text.tokens) or text.marks[at + 1] & CLAUSE:
            return at + 1
    return start


@helper
def _is_card(text: Wording, start: int, end: int) -> bool:
    """Whether these words are like a line of a business card: a name, a title or an address."""
    lead = 0
    for at in range(start, min(end, start + CARD_WORDS)):
        is_capital = text.marks[at] & (CAPITAL | CAPS_LOCK) != 0
        lead += 1 if is_capital else is_function_word(text, at) - 1
    is_sentence = text.marks[end] & STOP != 0
    return end - start <= CARD_WORDS and lead >= 2 * is_sentence and not text.marks[end] & QUESTION


@helper
def _closing_end(text: Wording, start: int, name: int) -> int:
    """A closing with a name after it starts a signature, which runs to the end."""
    marks, end = text.marks, len(text.tokens)
    if name == end:
        return end if marks[start] & (SENTENCE | COMMA | CAPITAL) else start
    after, clause = _name_end(text, name), next_marked(text, name, CLAUSE)
    if marks[name] & LINE:
        is_lower_name = clause - name <= 2 and not is_function_word(text, name)
        is_signed = (after > name or is_lower_name) and not marks[clause] & (COLON | QUESTION)
    elif after > name:  # but "Thanks John," opens a reply
        goes_on = marks[after] & (STOP | COLON) or marks[after] & (COMMA | LINE) == COMMA | LINE
        is_signed = after == end or after - name > 1 or not goes_on
        is_signed &= end - name <= SIGNATURE_WORDS and (
            after == end or marks[after] & (CAPITAL | SENTENCE) != 0 or after - name > 1
        )
    else:  # "Thanks, Ann from sales"
        is_signed = marks[name] & CAPITAL != 0 and not marks[name] & STOP
        is_signed &= next_marked(text, name, STOP) == end <= name + 2 * NAME_WORDS
    return end if is_signed else name if marks[name] & (LINE | STOP) else start


@helper
def _aside(text: Wording, at: int, own: int) -> tuple[int, int]:
    """The end and the role of what a set phrase at this word starts, after `own` of the message."""
    kinds, after = _phrase(text, at)
    if not kinds:
        return at, MESSAGE
    marks, end = text.marks, len(text.tokens)
    ends_clause = after == end or marks[after] & (SENTENCE | COMMA) != 0
    is_alone = ends_clause and (at == 0 or marks[at] & SENTENCE != 0)
    if own and (kinds & phrases.CLOSING or (kinds & phrases.BARE_CLOSING and ends_clause)):
        is_apart = marks[at] & SENTENCE or ends_clause or not marks[at - 1] & CAPITAL
        return _closing_end(text, at, after) if is_apart else at, ASIDE
    if kinds & phrases.GREETING and (not own or marks[at] & LINE):
        stop = next_marked(text, after - 1, SENTENCE | COMMA)
        is_line = marks[stop] & (COMMA | LINE) == COMMA | LINE
        return stop if stop < end and stop - after <= (NAME_WORDS if is_line else 2) else at, ASIDE
    if kinds & phrases.FOOTER and own:
        stop = next_marked(text, at, LINE | STOP)
        return stop if stop - at <= CARD_WORDS and not marks[stop] & QUESTION else at, ASIDE
    if kinds & (phrases.ORIGINAL | phrases.FORWARDED) and is_alone:
        return (end, QUOTE) if own and kinds & phrases.ORIGINAL else (after, ASIDE)
    if kinds & phrases.FROM and marks[after] & COLON:
        if _count(text, after, after + NOTICE_WORDS, phrases.HEADER, COLON) < 2:
            return at, MESSAGE
        return (end, QUOTE) if own >= SUBJECT_WORDS else (next_marked(text, at, LINE), ASIDE)
    is_notice = kinds & phrases.NOTICE != 0
    if kinds & (phrases.ITSELF | phrases.POST):
        evidence, least = (phrases.LEGAL, 2) if kinds & phrases.ITSELF else (phrases.FIRST, 1)
        paragraph = next_marked(text, at, PARAGRAPH)
        is_notice = _count(text, at, min(paragraph, at + NOTICE_WORDS), evidence, 0) >= least
    if not is_notice:
        return at, MESSAGE
    return next_marked(text, at, PARAGRAPH if own >= SUBJECT_WORDS else LINE), ASIDE


@helper
def _attribution_start(text: Wording, colon: int) -> int:
    """Where "On 5 May, Ann wrote:" starts, if that is what ends before this word."""
    seen, wrote = text.marks[colon], False
    is_marked, ends_line = seen & QUOTED != 0, seen & LINE != 0
    for at in range(colon - 1, max(colon - ATTRIBUTION_WORDS, -1), -1):
        kinds, mark = _phrase(text, at)[0], text.marks[at]
        wrote |= kinds & phrases.WROTE != 0
        if mark & QUOTED or not (wrote or is_marked or colon - at <= NAME_WORDS):
            break
        if wrote and seen & NUMBER and kinds & phrases.ON and mark & (CAPITAL | LINE):
            return at if at or is_marked else colon
        seen |= mark
        if ends_line and (mark & LINE or at == 0) and colon - at > 1:
            is_dated = seen & (NUMBER | LINK) != 0
            is_short = colon - at <= NAME_WORDS
            if is_marked and (wrote or is_short or (at and is_dated)):
                return at
            if wrote and at >= SUBJECT_WORDS and (is_dated or (is_short and mark & PARAGRAPH)):
                return at
    return colon


@helper
def _read_phrases(text: Wording, present: int) -> None:
    marks, end = text.marks, len(text.tokens)
    at = own = 0
    while at < end:
        mark, stop, role = marks[np.uint64(at)], at, ASIDE
        if mark & (SENTENCE | COLON | CAPITAL) or at == 0:
            start = _attribution_start(text, at) if mark & COLON else at
            if start < at:
                give(text, start, at, QUOTE)
                own = max(own - (at - start), 0)
            if start < at and own and not present & QUOTED:  # so the quote has no marks
                stop, role = end, QUOTE
            elif own and mark & DASHES:
                stop = end
            elif text.roles[at] == MESSAGE:
                stop, role = _aside(text, at, own)
                kinds = _phrase(text, at)[0] if stop > at or present & ENCODED else 0
                if kinds & phrases.WRAPPER and (at == 0 or mark & LINE):
                    stop, role = next_marked(text, at, LINE), JUNK
                own *= not kinds & phrases.FORWARDED  # what follows is the message
            give(text, at, stop, role)
        at, own = max(stop, at + 1), own + (text.roles[np.uint64(at)] == MESSAGE)


@helper
def _read_signature(text: Wording) -> None:
    """One with no closing: it starts with a name, and goes on like a business card."""
    marks = text.marks
    first, end = message_bounds(text.roles)
    for at in range(max(first + SUBJECT_WORDS, end - 2 * SIGNATURE_WORDS), end):
        mark = marks[np.uint64(at)]
        if not mark & SENTENCE or (end - at > SIGNATURE_WORDS and not mark & RULE):
            continue
        name, stop = _name_end(text, at), min(next_marked(text, at, LINE), end)
        if name == at or marks[name] & (COLON | QUESTION) or not _is_card(text, at, stop):
            continue
        is_listed = name < stop and marks[name] & (COMMA | BAR) != 0
        if not mark & LINE:
            if (
                is_listed
                and name - at > 1
                and stop - at >= NAME_WORDS
                and marks[stop - 1] & CAPITAL
            ):
                give(text, at, stop, ASIDE)
            continue
        if not is_listed and (name < stop or marks[name] & (NUMBER | LINK) == NUMBER):
            continue
        below = min(next_marked(text, stop, LINE), end)
        is_card = (
            is_listed or marks[stop] & LINK != 0 or (below > stop and _is_card(text, stop, below))
        )
        if not (is_card or stop == end):
            continue
        # After a subject, this may be a byline or a form's sender, with the message to come.
        is_finished, second = mark & (STOP | RULE) != 0, stop
        while stop < end:
            below = min(next_marked(text, stop, LINE), end)
            is_short = below - stop <= CARD_WORDS // 2 and not marks[below] & STOP
            is_more = (is_finished or is_short) and not is_request(text, stop, below)
            if not (is_more or (mark & RULE and is_listed)):
                break
            stop = below
        if is_finished or stop > second or end - stop <= CARD_WORDS:
            give(text, at, stop, ASIDE)


@helper
def _keep_context(text: Wording) -> None:
    """Give the message the quotes that it is written around, and what is too little to sway it."""
    present = own = other = 0
    for at in range(np.uint64(len(text.roles))):
        present |= text.roles[at]
    if not present:
        return
    first, end = message_bounds(text.roles)
    for at in range(len(text.roles)):
        if first < at < end and text.roles[at] == QUOTE:
            text.roles[at] = MESSAGE
        own, other = own + (text.roles[at] == MESSAGE), other + (QUOTE <= text.roles[at] <= ASIDE)
    if own >= LONG_MESSAGE and other <= HARMLESS_SHARE * own:
        for at in range(len(text.roles)):
            text.roles[at] *= text.roles[at] == JUNK


@kernel
def _read(batch: Wording) -> None:
    for document in range(len(batch.starts) - 1):
        text, present = text_of(batch, document), 0
        for at in range(np.uint64(len(text.tokens))):
            present |= text.marks[at]
        for at in range(len(text.tokens) if present & (QUOTED | EMOJI | ENCODED) else 0):
            mark = text.marks[at]
            text.roles[at] = JUNK if mark & (EMOJI | ENCODED) else QUOTE * (mark & QUOTED != 0)
        _read_phrases(text, present)
        if present & SENTENCE:
            _read_signature(text)
            _keep_context(text)
