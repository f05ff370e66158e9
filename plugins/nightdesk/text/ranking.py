"""One ranking of words and descriptions, with exact words first."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from nightdesk.text.matching import Matcher, Scores, merged

_LEADERS, _FIELD, _LEAD = 3, 10, 1.25
"""Up to 3 partial matches go before descriptions, if they score 1.25 times the 10th."""
_BAND = 0.2


class Why(StrEnum):
    WORDS = "words"
    NAME = "name"
    SOME_WORDS = "some_words"
    DESCRIPTION = "description"

    @property
    def label(self) -> str:
        return {
            Why.WORDS: "Has your words",
            Why.NAME: "Its file name has your words",
            Why.SOME_WORDS: "Has some of your words, or near spellings",
            Why.DESCRIPTION: "Looks like your description",
        }[self]


class Ranked(NamedTuple):
    page: str
    why: Why
    score: float
    """From 1 down to 0. Each kind of hit has a fifth of that range."""


def rank(words: Matcher | None, described: Callable[[], Scores]) -> Iterator[Ranked]:
    """Each page once, best first. A kind of hit is looked for only when its turn comes."""
    seen = set()
    for ranked in _kinds(words, described):
        if ranked.page not in seen:
            seen.add(ranked.page)
            yield ranked


def _kinds(words: Matcher | None, described: Callable[[], Scores]) -> Iterator[Ranked]:
    partial: Scores = {}
    if words:
        exact = words.exact()
        for page, score in merged(exact.together, exact.first_by_name).items():
            yield _by_words(page, Why.WORDS if page in exact.together else Why.NAME, 4, score)
        yield from (_by_words(page, Why.WORDS, 3, each) for page, each in exact.anywhere.items())
        yield from (_by_words(page, Why.NAME, 3, 0) for page in exact.by_name)
        found = exact.anywhere | exact.by_name
        partial = words.partial(() if found else words.query.respellings, at_least=_FIELD)
        usual = next(islice(partial.values(), _FIELD - 1, None), 0.0)
        for page, score in islice(partial.items(), _LEADERS):
            if score > _LEAD * usual:
                yield _by_words(page, Why.SOME_WORDS, 2, score)
    for page, cosine in described().items():
        yield Ranked(page, Why.DESCRIPTION, _BAND * (1 + max(0, cosine)))
    yield from (_by_words(page, Why.SOME_WORDS, 0, score) for page, score in partial.items())


def _by_words(page: str, why: Why, band: int, bm25: float) -> Ranked:
    return Ranked(page, why, _BAND * (band + bm25 / (bm25 + 10)))
