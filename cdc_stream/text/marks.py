"""Marks: what stood before each word of a text, and how the word itself was written."""

import numpy as np

from cdc_stream.arrays import Ints, helper, int64
from cdc_stream.text import encoded, extents
from cdc_stream.text.characters import DIGIT, LOWER, UPPER
from cdc_stream.text.extents import DOT, GREATER, HYPHEN, NEWLINE, SPACE, character, eight_bytes

# Between a word and the one before it. BAR is a bar, a bullet or a dash. DASHES is a line of "--",
# and RULE a longer line of one sign.
LINE, PARAGRAPH, STOP, QUESTION, COLON, COMMA, BAR, DASHES, RULE, NUMBER, LINK = (
    1 << bit for bit in range(11)
)
# Of the word itself. In a line with no lower case, it is CAPS_LOCK in place of CAPITAL.
CAPITAL, CAPS_LOCK, QUOTED, EMOJI, ENCODED = (1 << bit for bit in range(11, 16))
SENTENCE = LINE | STOP | BAR
CLAUSE = SENTENCE | COLON | COMMA | NUMBER | LINK

_SIGNS = {
    ".!。！।…": STOP,
    "?？؟": STOP | QUESTION,
    ":：": COLON,
    ",;，、،": COMMA,
    "|-~/–—•·│｜": BAR,
}
_MARKS = {ord(sign): mark for signs, mark in _SIGNS.items() for sign in signs}
_ASCII = np.array([_MARKS.get(point, 0) for point in range(0x80)])
_WIDE = np.array([pair for pair in _MARKS.items() if pair[0] >= 0x80])
_PIPE, _BRACKET, _CLOSING_BRACKET, _EQUALS, _I = b"|[]=I"
_SPEECH = tuple(map(ord, '"“„«'))
_OPEN_QUOTE, _CLOSE_QUOTE = (int.from_bytes(tag, "little") for tag in (b"quote", b"/quote"))


@helper
def _punctuation(data: Ints, point: int, at: int, after: int) -> int:
    """The mark that a sign leaves. That in "10:30", "node.js" or "well-known" leaves none."""
    if point >= 0x80:
        for index in range(len(_WIDE)):
            if _WIDE[index, 0] == point:
                return int64(_WIDE[index, 1])
        return 0
    mark = int64(_ASCII[point])
    if mark == BAR:
        return BAR * (data[at - 1] <= SPACE or point == _PIPE)
    if mark == COLON and character(data, after + 1)[0] in _SPEECH:  # reported speech
        return COMMA
    return mark if data[after] <= SPACE else 0


@helper
def _line_marks(data: Ints, at: int) -> int:
    """QUOTED, DASHES or RULE, by how the line at this position starts."""
    for _ in range(4):
        at += data[at] in (SPACE, _PIPE)
    sign, end = data[at], at + 1
    if sign == GREATER or (sign == extents.COLON and data[end] <= SPACE):
        return QUOTED
    while data[end] == sign and sign > SPACE:
        end += 1
    if end - at < 2 or data[end + (data[end] == SPACE)] >= SPACE:
        return 0
    return DASHES if end - at == 2 and sign == HYPHEN else RULE


@helper
def _quoted_to(data: Ints, bracket: int, end: int, before: int) -> int:
    """How far the text is quoted, once a forum's [quote] or [/quote] at this bracket is read."""
    tag = int64(eight_bytes(data, bracket + 1) & np.uint64(2**48 - 1)) | 0x202020202020
    is_open = tag & (2**40 - 1) == _OPEN_QUOTE and data[bracket + 6] in (_EQUALS, _CLOSING_BRACKET)
    return end if is_open else bracket + len("[/quote") if tag == _CLOSE_QUOTE else before


@helper
def mark_words(data: Ints, classes: Ints, at: int, end: int, spans: Ints, marks: Ints) -> None:
    """Mark one text's words, which `spans` locates as the scanner does, and then its end."""
    line, line_start, quoted_to, is_initial = _line_marks(data, at) & QUOTED, at, 0, False
    encoded_to, emoji_to, checked_to = encoded.encoded_line_end(data, at, False), -1, 0
    for word in range(len(spans) + 1):
        span = spans[word] if word < len(spans) else end << 16
        start, length, mark = span >> 16, span >> 1 & 0xFF, 0
        at += data[np.uint64(at)] == SPACE
        while at < start:
            point, after = character(data, at)
            if point == NEWLINE:
                line = _line_marks(data, after)
                mark |= LINE | PARAGRAPH * (at - line_start <= 1) | line & ~QUOTED
                in_block = encoded_to - line_start >= encoded.ENCODED_BYTES and encoded_to >= at - 1
                encoded_to = encoded.encoded_line_end(data, after, in_block)
                line, line_start = line & QUOTED, after
            elif at < max(encoded_to, emoji_to) or (point == DOT and is_initial):
                pass
            elif classes[point] >= DIGIT:
                mark |= NUMBER if classes[point] == DIGIT else LINK
            elif point == _BRACKET:
                quoted_to = _quoted_to(data, at, end, quoted_to)
            else:
                if point == extents.COLON:
                    emoji_to = encoded.emoji_end(data, at, at == emoji_to)
                mark |= _punctuation(data, point, at, after) * (at >= emoji_to)
            at, is_initial = after, False
        at = start + length
        if (data[np.uint64(at)] != SPACE or length >= encoded.ENCODED_BYTES) and at > checked_to:
            checked_to = encoded.chunk_end(data, at)
            if encoded.is_encoded(data, start, checked_to):
                encoded_to = max(encoded_to, checked_to)
        is_capital = classes[character(data, start)[0]] == UPPER
        is_capital &= (length > 1) | (data[np.uint64(start)] != _I)
        # The dot after "J", "Dr" or "U.S" ends no sentence.
        is_initial = (length == 2) & (classes[data[np.uint64(max(at - 1, 0))]] == LOWER)
        is_initial = is_capital & (
            is_initial | (length == 1) | (data[np.uint64(max(at - 2, 0))] == DOT)
        )
        mark |= (
            line | QUOTED * (start < quoted_to) | (CAPS_LOCK if span & 1 else CAPITAL) * is_capital
        )
        marks[word] = mark | EMOJI * (start < emoji_to) | ENCODED * (start < encoded_to)
