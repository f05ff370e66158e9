"""The part of a text that best shows why it was found."""

import re
from typing import NamedTuple

from nightdesk.text.query import Match

_LENGTH, _LEAD = 160, 40
_CANDIDATES = 100


class Piece(NamedTuple):
    """Plain text, to be escaped by whoever shows it."""

    text: str
    marked: bool


def snippet(text: str, found: list[Match]) -> tuple[Piece, ...]:
    """About 160 characters with as much of the query as there is; else the text's beginning."""
    best = max(found[:_CANDIDATES], key=lambda match: _worth(match, found), default=None)
    start = at = _word_start(text, best.start - _LEAD, best.start) if best else 0
    end = _word_start(text, start + _LENGTH, start + _LENGTH + _LEAD)
    pieces = [Piece("… " if start else "", False)]
    for match in found:
        if match.end > at and match.start < end:
            begin = max(at, match.start)
            pieces += [Piece(text[at:begin], False), Piece(text[begin : match.end], True)]
            at = match.end
    pieces.append(Piece(text[at:end] + ("…" if max(at, end) < len(text) else ""), False))
    return tuple(Piece(each.replace("\n", " "), marked) for each, marked in pieces if each)


def _worth(first: Match, found: list[Match]) -> int:
    """Longer terms tend to be the rarer ones."""
    near = {m.term for m in found if first.start <= m.start < first.start + _LENGTH - _LEAD}
    return sum(len(token) for term in near for token in term)


def _word_start(text: str, at: int, latest: int) -> int:
    if at <= 0:
        return 0
    space = re.search(r"\s", text[at - 1 : latest])
    return at + space.start() if space else latest
