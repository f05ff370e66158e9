"""A PDF page's own text, where it can be trusted to say what the page shows."""

import ctypes
import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from nightdesk_ml.reading.words import Box, Lines, Word

_GRID = 10_000
_UNKNOWN = "\N{REPLACEMENT CHARACTER}"
_LINE_END_HYPHEN = 2
"""PDFium's code for one."""
_FAINTEST = 24
"""Grey levels between a word and its ground."""


def own_text(path: Path, number: int, grey: np.ndarray) -> Lines:
    """The words that show on `grey`, the page as it was decoded. None, if the text is unsound."""
    try:
        with closing(pdfium.PdfDocument(path)) as document:
            lines = list(_lines(document[number - 1]))
    except pdfium.PdfiumError:
        return []
    # Hidden and blacked-out words stay unfound. If they are many, the layer is out of place.
    shown = [[word for word in line if _shows(word, grey)] for line in lines]
    text = " ".join(word.text for line in shown for word in line)
    if sum(map(len, shown)) < 0.7 * sum(map(len, lines)) or _is_garbled(text):
        return []
    return [line for line in shown if line]


def region(box: Box, grey: np.ndarray, margin: int = 0) -> np.ndarray:
    """A view of the pixels in the box."""
    left, top, right, bottom = np.multiply(box, 2 * grey.shape[::-1]).round().astype(int)
    return grey[max(0, top - margin) : bottom + margin, max(0, left - margin) : right + margin]


def _shows(word: Word, grey: np.ndarray) -> bool:
    pixels = region(word.box, grey)
    if not any(map(str.isalnum, word.text)):  # A dash or a dot fills its whole box.
        pixels = region(word.box, grey, margin=3)
    return pixels.size > 0 and int(np.ptp(pixels)) >= _FAINTEST


def _is_garbled(text: str) -> bool:
    """A font with no table of its characters gives signs that are none, or shuffled letters."""
    odd = sum(c == _UNKNOWN or unicodedata.category(c) in ("Cc", "Co", "Cn") for c in text)
    plain = unicodedata.normalize("NFKD", text).lower()
    letters = "".join(re.findall(r"[a-z]{3,}", plain))
    vowels = sum(map(letters.count, "aeiouy"))
    shuffled = len(letters) >= 40 and vowels < 0.25 * len(letters)
    return shuffled or odd > 0.05 * len(text) or sum(map(str.isalnum, text)) < 0.3 * len(text)


def _lines(page: pdfium.PdfPage) -> Iterator[list[Word]]:
    text = page.get_textpage()
    for is_break, line in groupby(_characters(text), lambda each: each[0] in "\r\n"):
        if not is_break:
            runs = groupby(line, lambda each: each[0].isspace())
            yield [_word(page, text, list(run)) for is_space, run in runs if not is_space]


def _characters(text: pdfium.PdfTextPage) -> Iterator[tuple[str, int]]:
    for index in range(text.count_chars()):
        code = raw.FPDFText_GetUnicode(text, index)
        if code == _LINE_END_HYPHEN:
            yield from (("-", index), ("\n", index))
        else:
            yield chr(code) if 0 < code < 0x110000 else _UNKNOWN, index


def _word(page: pdfium.PdfPage, text: pdfium.PdfTextPage, run: list[tuple[str, int]]) -> Word:
    boxes = np.array([text.get_charbox(index) for _, index in run])
    corners = [_shown_at(page, *point) for point in (boxes[:, :2].min(0), boxes[:, 2:].max(0))]
    (left, top), (right, bottom) = np.sort(corners, axis=0).clip(0, 1).tolist()
    # PDFium gives a character beyond the first plane as two halves.
    halves = "".join(character for character, _ in run).encode("utf-16", "surrogatepass")
    return Word(halves.decode("utf-16", "replace"), (left, top, right, bottom))


def _shown_at(page: pdfium.PdfPage, x: float, y: float) -> tuple[float, float]:
    """As fractions of the page, after its own crop and turn."""
    across, down = ctypes.c_int(), ctypes.c_int()
    raw.FPDF_PageToDevice(page, 0, 0, _GRID, _GRID, 0, x, y, across, down)
    return across.value / _GRID, down.value / _GRID
