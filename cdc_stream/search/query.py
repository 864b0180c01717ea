"""The query language: words, "phrases", AND, OR, NOT or a minus sign, and parentheses.

Words side by side match any of them. NOT binds tightest, then AND. A NOT that follows other
words with no operator excludes from all of them, up to the next OR: `mars venus NOT rover`.
In lower case, an operator is one only between two things to search for.
"""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass

from cdc_stream.errors import CdcError

MAX_QUERY_CHARACTERS = 1000
MAX_DEPTH = 20

_TOKEN = re.compile(r'["“”„][^"“”]*["“”]?|[()]|(?<![^\s(])-(?=[\w"“„(#])|[^\s()"“”„]+')
_OPERATORS = ("AND", "OR", "NOT")


@dataclass(frozen=True)
class Text:
    text: str
    is_phrase: bool


@dataclass(frozen=True)
class Not:
    part: Query


@dataclass(frozen=True)
class Group:
    parts: tuple[Query, ...]
    needs_all: bool


Query = Text | Not | Group


class QueryError(CdcError):
    def __init__(self, problem: str, query: str, position: int) -> None:
        before, after = query[max(position - 30, 0) : position], query[position : position + 30]
        super().__init__(f"{problem}, at character {position + 1}: {before}▸{after}")
        self.position = position


def parse(query: str) -> Query:
    if len(query) > MAX_QUERY_CHARACTERS:
        raise QueryError(
            f"a query ends at {MAX_QUERY_CHARACTERS} characters", query, MAX_QUERY_CHARACTERS
        )
    parser = _Parser(query)
    parsed = parser.sequence(0)
    if parser.next:
        raise parser.error("this ) closes nothing")
    return parsed


def leaves(query: Query, wanted: bool = True) -> Iterator[tuple[Text, bool]]:
    """Each word or phrase, and whether it is wanted rather than excluded."""
    if isinstance(query, Text):
        yield query, wanted
    elif isinstance(query, Not):
        yield from leaves(query.part, not wanted)
    else:
        for part in query.parts:
            yield from leaves(part, wanted)


def pruned(query: Query, kept: Container[Text]) -> Query | None:
    """With only these words and phrases, and no group of one."""
    if isinstance(query, Text):
        return query if query in kept else None
    if isinstance(query, Not):
        return Not(part) if (part := pruned(query.part, kept)) else None
    parts = tuple(filter(None, (pruned(part, kept) for part in query.parts)))
    return Group(parts, query.needs_all) if len(parts) > 1 else next(iter(parts), None)


def written(query: Query, *, nested: bool = False) -> str:
    """With every operator spelt out."""
    if isinstance(query, Text):
        return f'"{query.text}"' if query.is_phrase else query.text
    if isinstance(query, Not):
        return f"NOT {written(query.part, nested=True)}"
    parts = (written(part, nested=True) for part in query.parts)
    joined = (" AND " if query.needs_all else " OR ").join(parts)
    return f"({joined})" if nested else joined


def _joined(wanted: list[Query], excluded: list[Query]) -> Query:
    either = [Group(tuple(wanted), needs_all=False)] * bool(wanted)
    return Group((*either, *excluded), needs_all=True)


def _tokens(query: str) -> Iterator[tuple[str, int]]:
    found = list(_TOKEN.finditer(query))
    before = "("
    for match, after in zip(found, [*(match[0] for match in found[1:]), ")"], strict=False):
        token = match[0]
        follows = before not in ("(", "NOT") and (token == "not" or before not in _OPERATORS)
        if token == "-" and after != ")" and query[match.end()].strip():
            token = "NOT"
        elif token in ("and", "or", "not") and follows and after not in (")", "AND", "OR"):
            token = token.upper()
        yield (before := token), match.start()


class _Parser:
    def __init__(self, query: str) -> None:
        self._query, self._tokens = query, _tokens(query)
        self.next, self._position = "", 0
        self._advance()

    def error(self, problem: str, position: int | None = None) -> QueryError:
        return QueryError(problem, self._query, self._position if position is None else position)

    def sequence(self, depth: int) -> Query:
        wanted: list[Query] = []
        excluded: list[Query] = []
        while not (wanted or excluded) or self.next not in ("", ")"):
            after_or = bool(wanted or excluded) and self._accept("OR")
            if after_or and excluded:
                wanted, excluded = [_joined(wanted, excluded)], []
            is_negative = self.next == "NOT" and not after_or
            part = self._conjunction(depth)
            (excluded if is_negative else wanted).append(part)
        return _joined(wanted, excluded)

    def _conjunction(self, depth: int) -> Query:
        parts = [self._unit(depth)]
        while self._accept("AND"):
            parts.append(self._unit(depth))
        return Group(tuple(parts), needs_all=True)

    def _unit(self, depth: int) -> Query:
        token, position = self.next, self._position
        if depth > MAX_DEPTH:
            raise self.error(f"the query is nested more than {MAX_DEPTH} deep")
        if token in ("", ")", "AND", "OR"):
            raise self.error("a word is missing")
        self._advance()
        if token == "NOT":
            return Not(self._unit(depth + 1))
        if token == "(":
            inner = self.sequence(depth + 1)
            if not self._accept(")"):
                raise self.error("this ( is never closed", position)
            return inner
        if token[0] not in '"“”„':
            if re.search(r"\w\*$", token):
                raise self.error(
                    "there are no wildcards, and a word finds its other forms", position
                )
            return Text(token, is_phrase=False)
        if len(token) < 2 or token[-1] not in '"“”':
            raise self.error("this quote is never closed", position)
        return Text(token[1:-1], is_phrase=True)

    def _accept(self, token: str) -> bool:
        found = self.next == token
        if found:
            self._advance()
        return found

    def _advance(self) -> None:
        self.next, self._position = next(self._tokens, ("", len(self._query)))
