"""Where encoded data and emoji codes end in UTF-8. The text must be followed by PADDING."""

from cdc_stream.arrays import Ints, helper
from cdc_stream.text.extents import COLON, HYPHEN, PLUS, SLASH, SPACE, UNDERSCORE

ENCODED_BYTES = 30
"""A shorter run of characters may be a name in a program."""
ENCODED_CHANGES = 0.25
"""Base64 changes between lower case, capitals and digits 0.4 times a character; camelCase, 0.15."""
DUMP_GROUPS = 5
UUENCODED_LINE = 61

_A, _F, _Z, _CAPITAL_A, _CAPITAL_M, _CAPITAL_Z, _ZERO, _NINE = b"afzAMZ09"


@helper
def _is_digit(byte: int) -> bool:
    return _ZERO <= byte <= _NINE


@helper
def _is_hex(byte: int) -> bool:
    return _is_digit(byte) or _A <= byte | 0x20 <= _F


@helper
def _is_alphanumeric(byte: int) -> bool:
    return _is_digit(byte) or _A <= byte | 0x20 <= _Z


@helper
def chunk_end(data: Ints, at: int) -> int:
    """The next space, or the start of a link's address."""
    while SPACE < data[at] < 0x80 and not (data[at] == COLON and data[at + 1] == SLASH):
        at += 1
    return at


@helper
def is_encoded(data: Ints, start: int, end: int) -> bool:
    """Whether this chunk is base64, hex or the like."""
    if end - start < ENCODED_BYTES:
        return False
    changes = hex_digits = last = 0
    for byte in data[start:end]:
        is_lower = _A <= byte <= _Z
        kind = (_CAPITAL_A <= byte <= _CAPITAL_Z) + 2 * is_lower + 3 * _is_digit(byte)
        changes += kind != last and kind * last > 0 and not (is_lower and last == 1)
        hex_digits, last = hex_digits + _is_hex(byte), kind
    return changes >= ENCODED_CHANGES * (end - start) or hex_digits >= 0.9 * (end - start)


@helper
def encoded_line_end(data: Ints, start: int, in_block: bool) -> int:
    """Where this line ends, if it is uuencoded, a hex dump or more of an encoded block; else 0."""
    at, groups, letters = start, 0, 0
    while _is_hex(data[at]) or data[at] in (SPACE, COLON):
        groups += data[at] > SPACE and data[at + 1] <= SPACE
        at, letters = at + 1, letters + (data[at] >= _CAPITAL_A)
    is_dump = groups >= DUMP_GROUPS and at - start >= ENCODED_BYTES and (letters > 1 or in_block)
    if not (is_dump or in_block or data[start] == _CAPITAL_M):
        return 0
    end, spaces, lower, signs = start, 0, 0, 0
    while data[end] >= SPACE and (is_dump or not (spaces and lower) or end < at):
        byte = data[end]
        spaces, lower = spaces + (byte == SPACE), lower + (byte >= _A)
        end, signs = end + 1, signs + (byte > SPACE and not _is_alphanumeric(byte))
    if data[end] >= SPACE:
        return 0
    is_uuencoded = not lower and signs > spaces and (in_block or signs > UUENCODED_LINE // 6)
    is_last = in_block and (end == at or (not spaces and data[start] < 0x80))
    return end * (is_dump or is_last or (is_uuencoded and end - start <= UUENCODED_LINE + 1))


@helper
def emoji_end(data: Ints, colon: int, follows_code: bool) -> int:
    """Where the code such as :thumbs_up: that starts at this colon ends; 0 if none does."""
    at = colon + 1
    while _A <= data[at] <= _Z or _is_digit(data[at]) or data[at] in (UNDERSCORE, HYPHEN, PLUS):
        at += 1
    if at == colon + 1 or data[at] != COLON:
        return 0
    # Not user:name:group, or std::chrono::hours.
    is_inside = _is_alphanumeric(data[colon - 1]) and _is_alphanumeric(data[at + 1])
    is_scope = data[colon - 1] == COLON and data[at + 1] == COLON and not follows_code
    return 0 if is_inside or is_scope else at + 1
