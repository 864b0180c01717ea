"""Mail, as mbox or .eml. A message's text is what its sender wrote, without what they quoted."""

import email
import re
from collections.abc import Iterator
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from functools import partial

import webencodings
from pydantic_core import to_json

from cdc_stream.errors import BadRecordError
from cdc_stream.text.markup import visible_text
from cdc_stream.transport.formats.blocks import Block, in_blocks
from cdc_stream.transport.formats.file import BUFFER_BYTES, File, Stream
from cdc_stream.transport.formats.survey import surveyed
from cdc_stream.transport.formats.values import Record, sized

MAX_MESSAGE_BYTES = 50_000_000
"""With its attachments, which are not read."""

_HEADERS = {"subject": "Subject", "from": "From", "to": "To", "date": "Date"}
_SEPARATOR = re.compile(rb"(\xef\xbb\xbf)?From \S+ .*\d:\d\d.*\d{4}")
_PREFIXES = re.compile(r"(?:(?:re|aw|sv|(fwd?|wg|tr))\s?:\s*)*", re.IGNORECASE)
_QUOTED = re.compile(r"^(?:(?:On|Am|Le|El|Il|Op|Em) .{0,200}\n?.{0,100}:[ \n]*\n)?>.*\n?", re.M)
_EARLIER_MESSAGE = re.compile(
    r"^-{3,} ?(?:Original Message|Ursprüngliche Nachricht|Message d'origine)"
    r"|^(?:From|Von|De) ?: .*\n(?:Sent|Gesendet|Envoyé|Enviado(?: el)?) ?: "
    r"|^On .{0,200}\n?.{0,100}\bwrote:$(?![ \n]*\n>)",
    re.MULTILINE,
)


def read_mail(file: File) -> Iterator[Block]:
    return surveyed(file, lambda: in_blocks(_records(file)), "message")


def _records(file: File) -> Iterator[Record]:
    for number, data in enumerate(_messages(file.bytes()), 1):
        try:
            if len(data) > MAX_MESSAGE_BYTES:
                raise BadRecordError(f"the message is larger than {MAX_MESSAGE_BYTES:,} bytes")
            # The newer policies take ten times as long, to parse headers that are not needed.
            fields = _fields(email.message_from_bytes(data), file)
        except BadRecordError as error:
            yield number, data[:1000], error
        except RecursionError:
            yield number, data[:1000], BadRecordError("the message's parts are nested too deep")
        else:
            yield sized(number, to_json(fields), fields, file.limit)


def _messages(stream: Stream) -> Iterator[bytes]:
    """`mailbox` needs a path, and mail also comes zipped or piped."""
    lines: list[bytes] = []
    size, is_mbox = 0, None
    for line in iter(partial(stream.readline, BUFFER_BYTES), b""):
        if is_mbox is None:
            if not line.strip():
                continue
            line = line.removeprefix(b"\xef\xbb\xbf")
            is_mbox = line.startswith(b"From ")
        elif is_mbox and b"From " in line:
            if _SEPARATOR.match(line):
                yield b"".join(lines)
                lines, size = [], 0
            elif line.startswith(b">From "):
                line = line[1:]
        if size <= MAX_MESSAGE_BYTES:
            lines.append(line)
            size += len(line)
    if lines:
        yield b"".join(lines)


def _fields(message: Message, file: File) -> dict[str, str]:
    fields = {"id": _header(message, "Message-ID").strip("<>")}
    fields |= {name: _header(message, header) for name, header in _HEADERS.items()}
    if not any(fields.values()):
        raise BadRecordError("this is no message: it has no From, To, Subject or Date")
    prefixes = _PREFIXES.match(fields["subject"])
    assert prefixes  # it matches nothing too
    fields["subject"] = fields["subject"][prefixes.end() :]
    text = _body(message, file).replace("\r\n", "\n").strip()
    if not prefixes[1]:  # what is forwarded is the point of its message
        earlier = _EARLIER_MESSAGE.search(text)
        own = text[: earlier.start()] if earlier else text
        text = (_QUOTED.sub("", own) if ">" in own else own).strip() or text
    return fields | {"text": text}


def _header(message: Message, name: str) -> str:
    value = message.get(name, "")
    try:
        parts = decode_header(value)
    except HeaderParseError:
        parts = [(str(value), None)]
    texts = (part if isinstance(part, str) else _decoded(part, set_) for part, set_ in parts)
    return " ".join("".join(texts).split())


def _body(part: Message, file: File) -> str:
    if part.get_content_disposition() == "attachment" and part.get_content_maintype() != "message":
        return ""
    payload = part.get_payload() if part.is_multipart() else None
    if isinstance(payload, list):
        texts = (_body(inner, file) for inner in payload if isinstance(inner, Message))
        if part.get_content_subtype() == "alternative":  # plain text comes first
            return next(filter(str.strip, texts), "")
        return "\n\n".join(filter(str.strip, texts))
    data = part.get_payload(decode=True)
    if part.get_content_type() not in ("text/plain", "text/html") or not isinstance(data, bytes):
        return ""
    text = _decoded(data, part.get_content_charset() or file.settings.encoding)
    return visible_text(text) if part.get_content_subtype() == "html" else text


def _decoded(data: bytes, charset: str | None) -> str:
    encoding = webencodings.lookup(charset or "") or webencodings.UTF8
    return str(webencodings.decode(data, encoding)[0])
