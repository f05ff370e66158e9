"""Cuts text into what search compares, alike for pages, file names and queries.

The index only splits at spaces, so it and the marks on a page can never disagree.
"""

import re
import unicodedata
from functools import lru_cache

_JOINERS = "\u00ad\u200c\u200d"
_MARKS = "".join(c for c in map(chr, range(0x300, 0x3100)) if unicodedata.category(c)[0] == "M")
# Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean: a sign is a token, a word a phrase.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af"
    "\uf900-\ufaff\U00020000-\U0003ffff"
)
_SIGN = rf"[{_UNSPACED}][{_MARKS}]*"
_RUN = rf"[^\W_{_UNSPACED}]+(?:[{_MARKS}{_JOINERS}]+[^\W_{_UNSPACED}]*)*"
_WORD = re.compile(rf"({_RUN})(?:-\n({_RUN}))?|{_SIGN}")
_PART = re.compile(rf"\d+|{_SIGN}|(?:[^\W\d_{_UNSPACED}][{_MARKS}]*)+")
_ACCENTS = re.compile(rf"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f{_JOINERS}]")
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe"}
)

Span = tuple[str, tuple[int, int]]
"""A token, and where its word starts and ends in the text."""


def tokens(text: str) -> list[str]:
    """Letters and digits part ways, so `INV2026` and `inv-2026` are the same two tokens."""
    return [token for token, _ in runs(text)[0]]


def runs(text: str) -> list[list[Span]]:
    """The text's tokens in order, with words that a line's end has hyphenated made whole.

    The hyphen may have been meant, so each such pair follows as a run of its own.
    """
    whole: list[Span] = []
    pairs = []
    for word in _WORD.finditer(text):
        if word[2] is None:
            for token in _fold(word[0]):  # Not `_spans`: a search spends most of its time here.
                whole.append((token, word.span()))
        elif word[1].isalpha() and word[2].isalpha():
            whole += [(token, word.span()) for token in _fold(word[1] + word[2])]
            pairs.append(_spans(word, 1) + _spans(word, 2))
        else:
            whole += _spans(word, 1) + _spans(word, 2)
    return [whole, *pairs]


def _spans(word: re.Match[str], group: int) -> list[Span]:
    return [(token, word.span(group)) for token in _fold(word[group])]


@lru_cache(maxsize=1 << 16)
def _fold(word: str) -> tuple[str, ...]:
    apart = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", word).casefold())
    plain = _ACCENTS.sub("", apart).translate(_PLAIN)
    return tuple(_PART.findall(unicodedata.normalize("NFC", plain)))
