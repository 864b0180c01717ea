"""HTML to the text that a reader sees."""

import html
import itertools
import re

from cdc_stream.errors import BadRecordError

MAX_TAGS = 50_000
"""Parsing takes time with the square of the depth, so a text of open tags could stall a feed."""

_BLOCKS = (
    "p div br hr li ul ol dl dt dd h1 h2 h3 h4 h5 h6 table tr td th blockquote pre section"
    " article header footer nav aside main figure figcaption title option"
).split()
_INVISIBLE = ["script", "style", "template", "noscript", "svg", "iframe", "[hidden]"]
_NAMES = "|".join([*_BLOCKS, *"a b i u em strong span font code small sub sup html body".split()])
# `a < b`, `List<int>` and a ticker such as <B> are text. Markup has a closing tag, a tag with an
# attribute, or one of the tags that stand alone.
_MARKUP = re.compile(
    rf"<(?:p>|li>|(?i:/(?:{_NAMES}|script|style)\s*>|(?:{_NAMES}|img|meta)\s+[\w-]+\s*=[^<>]*>"
    r"|(?:br|hr)\s*/?>|!doctype html))"
)
# Browsers also decode "&para" with no semicolon, which would damage "?a=1&param=2".
_ENTITY = re.compile(r"&#?\w{1,32};")
# All that follows one of these is hidden or is not parsed, until its closing tag.
_SWALLOWING = re.compile(
    r"<(/?)(script|style|template|noscript|svg|iframe|textarea|title|xmp|noembed|noframes"
    r"|plaintext)(?=[\s/>])|<!--|-->",
    re.IGNORECASE,
)
_NO_TAG = re.compile(r"<(?=[A-Za-z][^<>=]*+(?:<|\Z))")  # as in "if x<y then"
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")  # as in text that was copied from a terminal
_BLANKS = re.compile(r"[^\S\n]*\n\s*")
_ESCAPED_DEPTH = 2  # feeds often carry markup that was escaped once more


def visible_texts(texts: list[str]) -> list[str]:
    """Most have no markup, and are spared a call."""
    return [visible_text(t) if "<" in t or "&" in t or "\x1b" in t else t for t in texts]


def visible_text(text: str) -> str:
    if "\x1b" in text:
        text = _COLOUR_CODE.sub("", text)
    for _ in range(_ESCAPED_DEPTH):
        if "<" in text and _MARKUP.search(text):
            return _render(text)
        if "&" not in text:
            break
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return text


def _mentions_escaped(markup: str) -> str:
    """A `<script>` that is never closed is someone writing about one, and so is text."""
    opened: dict[str, list[int]] = {}
    for tag in _SWALLOWING.finditer(markup):
        starts = opened.setdefault((tag[2] or "comment").lower(), [])
        if not (tag[1] or tag[0] == "-->"):
            starts.append(tag.start())
        elif starts:
            starts.pop()
    cuts = sorted(start for starts in opened.values() for start in starts)
    bounds = itertools.pairwise([-1, *cuts, len(markup)])
    return "&lt;".join(markup[start + 1 : end] for start, end in bounds)


def _render(markup: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    if markup.count("<") > MAX_TAGS:
        raise BadRecordError(f"the text is HTML with more than {MAX_TAGS:,} tags")
    page = LexborHTMLParser(_NO_TAG.sub("&lt;", _mentions_escaped(markup)))
    for node in reversed(page.css(",".join(_INVISIBLE))):
        node.decompose()
    for node in page.css(",".join(_BLOCKS)):
        node.insert_before("\n")
        node.insert_after("\n")
    return _BLANKS.sub("\n", page.root.text() if page.root else "").strip()
