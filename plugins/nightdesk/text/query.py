"""What was typed, as terms. Nothing that can be typed is an error."""

import re
from dataclasses import dataclass
from functools import cached_property
from string import ascii_lowercase
from typing import Self

from nightdesk.text.tokens import runs, tokens

Term = tuple[str, ...]
"""Tokens that must stand together: one word, a number such as `INV-2026/04417`, or a quotation."""

_QUOTE = '"\u201c\u201d\u201e\u00ab\u00bb'
_QUOTATION = re.compile(rf"[{_QUOTE}]([^{_QUOTE}]*)[{_QUOTE}]")
_MAX_CHARACTERS, _MAX_TERMS = 1000, 32
_RESPELT_WORDS, _RESPELT_LENGTHS = 6, range(6, 21)
_LOOK_ALIKES = (("m", "rn"), ("m", "in"), ("d", "cl"), ("w", "vv"), ("h", "li"), ("n", "ri"))


@dataclass(frozen=True)
class Query:
    quoted: tuple[Term, ...]
    """Every hit has these."""
    loose: tuple[Term, ...]
    description: str
    """What stood outside quotes, unless that holds no plain word."""

    @classmethod
    def parse(cls, typed: str) -> Self:
        """A quote that is never closed counts for nothing."""
        pieces = _QUOTATION.split(typed[:_MAX_CHARACTERS])
        outside = " ".join(pieces[::2]).split()
        plain = any(_is_plain(word) for word in outside)
        return cls(_terms(pieces[1::2]), _terms(outside), " ".join(outside) if plain else "")

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.quoted + self.loose

    @property
    def telling(self) -> set[Term]:
        """Any one of these makes a partial match: the longer words, and a number's longest part."""
        terms = {*self.loose, *((max(term, key=len),) for term in self.loose)}
        return {term for term in terms if len("".join(term)) > 3}

    @cached_property
    def respellings(self) -> frozenset[str]:
        """The longer words as OCR or a typist may have got them, one slip away."""
        words = [term[0] for term in self.loose if len(term) == 1 and term[0].isalpha()]
        longer = [word for word in words if len(word) in _RESPELT_LENGTHS]
        return frozenset(slip for word in longer[:_RESPELT_WORDS] for slip in _slips(word))

    def find_in(self, text: str) -> list["Match"]:
        """What to mark, in order. Parts and near spellings count only if a term is lacking."""
        terms, found = {*self.terms, *self.telling}, []
        starts, respellings = {term[0] for term in terms}, self.respellings
        for run in runs(text):
            for at, (token, (start, end)) in enumerate(run):
                if token in starts:
                    found += [
                        Match(start, run[at + len(term) - 1][1][1], term)
                        for term in terms
                        if term == tuple(each for each, _ in run[at : at + len(term)])
                    ]
                elif token in respellings:
                    found.append(Match(start, end, (token,)))
        whole = [match for match in found if match.term in self.terms]
        return sorted(whole if {match.term for match in whole} == set(self.terms) else found)


@dataclass(frozen=True, order=True)
class Match:
    start: int
    end: int
    term: Term


def _terms(pieces: list[str]) -> tuple[Term, ...]:
    return tuple(term for piece in pieces if (term := tuple(tokens(piece))))[:_MAX_TERMS]


def _is_plain(word: str) -> bool:
    """Not a number, an address or a file's name, which no picture could be like."""
    return any(map(str.isalpha, word)) and not re.search(r"[\d_@/]|\.\w", word)


def _slips(word: str) -> set[str]:
    letters = {*ascii_lowercase, *word, ""}
    slips = set()
    for at in range(len(word) + 1):
        before, rest = word[:at], word[at:]
        slips |= {before + new + after for new in letters for after in (rest, rest[1:])}
        slips.add(before + rest[1:2] + rest[:1] + rest[2:])
        for pair in _LOOK_ALIKES:
            for old, new in (pair, pair[::-1]):
                if rest.startswith(old):
                    slips.add(before + new + rest[len(old) :])
    return slips - {word}
