"""Pages of bare figures and of other alphabets, which look upside down to a reader of English."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw

from nightdesk_ml.align.turn import PAGE_SIDE
from nightdesk_ml.generate import fonts
from nightdesk_ml.records import Pixels


def _span(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


FIGURES = "0123456789" * 3 + "00,,..-$"
CYRILLIC = _span(0x430, 0x44F) + "оеаинтсрвл" * 3
GREEK = _span(0x3AC, 0x3C9) + "αοιετσνηυρ" * 2
HEBREW = _span(0x5D0, 0x5EA) + "יוהלארתבמש"
JOINED_ARABIC = _span(0xFE8D, 0xFEF4)
ALPHABETS = [FIGURES] * 4 + [CYRILLIC, GREEK, HEBREW] * 2 + [JOINED_ARABIC, CYRILLIC.upper()]


def script_pages(count: int) -> Iterator[Pixels]:
    """Upright grey pages of random words, in those alphabets that an installed font can show."""
    random = Random(0)
    alphabets = [alphabet for alphabet in ALPHABETS if _fonts_with(alphabet[0])]
    for _ in range(count):
        alphabet, size = random.choice(alphabets), random.randint(11, 20)
        font = fonts.font(random.choice(_fonts_with(alphabet[0])), size)
        page = Image.new("L", (PAGE_SIDE, PAGE_SIDE), 255)
        space = " " * random.choice([1, 1, 2, 5] if alphabet == FIGURES else [1])
        for y in range(40, 400, round(size * random.uniform(1.2, 2))):
            words = ("".join(random.choices(alphabet, k=random.randint(2, 9))) for _ in range(10))
            ImageDraw.Draw(page).text((40, y), space.join(words), 0, font)
        yield np.asarray(page)


@cache
def _fonts_with(letter: str) -> list[Path | None]:
    def drawn(path: Path | None, text: str) -> bytes:
        return bytes(fonts.font(path, 16).getmask(text))

    files = [
        file for kind in ("sans", "serif", "mono") for face in fonts.faces(kind) for file in face
    ]
    return [file for file in files if drawn(file, letter) != drawn(file, "\uffff")]
