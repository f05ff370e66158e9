"""Generated scans whose words are known, three of them made up and so on no other page."""

import re
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from nightdesk_ml.generate import fonts
from nightdesk_ml.generate.pages import A4, CATEGORIES, LAYOUTS, LETTER, SIZES
from nightdesk_ml.generate.sheet import Sheet

DPI = 200
_LONG_WORD = re.compile(r"\b[A-Za-z]{6,}\b")
_CONSONANTS, _VOWELS = "bcdfghklmnprstvz", "aeiou"


@dataclass(frozen=True)
class Specimen:
    image: Image.Image
    category: str
    text: str
    rare: tuple[str, ...]


class _Watched(Sheet):
    """Keeps what is written, and makes up the long words whose turns are in `swapped`."""

    def __init__(self, seed: int, category: str, dpi: int, swapped: list[int]) -> None:
        random = Random(f"specimen {seed}")
        super().__init__(random, random.choice(SIZES.get(category, [LETTER, A4])), dpi)
        self.written: list[str] = []
        self.rare: list[str] = []
        self.long_words = 0
        self._swapped, self._letters = swapped, Random(f"letters {seed}")
        LAYOUTS[category](self)

    def put(self, x: float, text: str, *more: Any, **named: Any) -> None:
        text = _LONG_WORD.sub(self._swap, text)
        self.written.append(text)
        super().put(x, text, *more, **named)

    def _swap(self, word: re.Match[str]) -> str:
        self.long_words += 1
        if self.long_words - 1 not in self._swapped:
            return word[0]
        # The line is laid out already, so the new word must be about as wide as the old.
        width = fonts.font(self.face[0], 40).getlength
        drafts = [self._made_up(word[0]) for _ in range(40)]
        chosen = min(drafts, key=lambda draft: abs(width(draft) - width(word[0])))
        self.rare.append(chosen.lower())
        return chosen

    def _made_up(self, model: str) -> str:
        letters = (self._letters.choice((_CONSONANTS, _VOWELS)[i % 2]) for i in range(len(model)))
        cased = zip(letters, model, strict=True)
        return "".join(new.upper() if old.isupper() else new for new, old in cased)


def specimen(seed: int) -> Specimen:
    """The rare words stand wherever the layout had words: in prose, a cell or a heading."""
    random = Random(seed)
    while True:
        category, draw = random.choice(CATEGORIES), random.getrandbits(32)
        count = _Watched(draw, category, DPI, []).long_words
        if count >= 3:
            sheet = _Watched(draw, category, DPI, random.sample(range(count), 3))
            image = _scanned(sheet.image, random)
            return Specimen(image, category, "\n".join(sheet.written), tuple(sheet.rare))


def _scanned(page: Image.Image, random: Random) -> Image.Image:
    """Grey, tilted by up to 3 degrees, blurred by 0.5 to 1.2 pixels, with noise of 4 to 12."""
    tilted = page.convert("L").rotate(
        random.uniform(-3, 3), Image.Resampling.BILINEAR, fillcolor=255
    )
    blurred = np.asarray(tilted.filter(ImageFilter.GaussianBlur(random.uniform(0.5, 1.2))))
    noise = np.random.default_rng(random.getrandbits(32)).standard_normal(blurred.shape, np.float32)
    faded = blurred * np.float32(random.uniform(0.8, 0.92)) + 15 + noise * random.uniform(4, 12)
    return Image.fromarray(faded.clip(0, 255).astype(np.uint8))
