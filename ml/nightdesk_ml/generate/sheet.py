"""A page being drawn. Lengths are in hundredths of an inch."""

import colorsys
from collections.abc import Sequence
from random import Random

from PIL import Image, ImageDraw

from nightdesk_ml.generate import fonts
from nightdesk_ml.generate.words import Words

Colour = tuple[int, int, int]
WHITE, GREY = (255, 255, 255), (150, 150, 150)


def mix(first: Colour, second: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(first, second, strict=True))
    return red, green, blue


class Sheet:
    """Writes downwards from `y`, between `left` and `right`, and nothing past `bottom`."""

    def __init__(self, random: Random, size: tuple[int, int], dpi: int) -> None:
        self.random, self.words, self.scale = random, Words(random), dpi / 100
        self.width, self.height = size
        self.image = Image.new("RGB", (self.px(self.width), self.px(self.height)), WHITE)
        self.draw = ImageDraw.Draw(self.image)
        self.ink: Colour = mix((0, 0, 0), GREY, random.uniform(0, 0.3))
        self.accent = self.colour() if self.chance(0.65) else self.ink
        self.tint = mix(self.accent, WHITE, random.uniform(0.78, 0.92))
        self.face = self.typeface("sans" if self.chance(0.7) else "serif")
        self.size, self.leading = random.uniform(12.5, 16), random.uniform(1.2, 1.45)
        self.y = random.uniform(45, 100)
        self.margins(random.uniform(55, 115))
        self.bottom = self.height - random.uniform(60, 100)

    def px(self, length: float) -> int:
        return round(length * self.scale)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def times(self, least: int, most: int) -> range:
        return range(self.random.randint(least, most))

    def colour(self, light: float = 0.36) -> Colour:
        hue = self.random.gauss(0.58, 0.06) if self.chance(0.4) else self.random.random()
        shares = colorsys.hls_to_rgb(hue, light, self.random.uniform(0.4, 0.9))
        return round(255 * shares[0]), round(255 * shares[1]), round(255 * shares[2])

    def typeface(self, kind: str) -> fonts.Face:
        return self.random.choice(fonts.faces(kind))

    def margins(self, margin: float) -> None:
        self.left, self.right = margin, self.width - margin

    def across(self, share: float) -> float:
        return self.left + share * (self.right - self.left)

    @property
    def room(self) -> float:
        return self.bottom - self.y

    def skip(self, lines: float = 1) -> None:
        self.y += lines * self.size * self.leading

    def box(
        self, x: float, y: float, width: float, height: float, fill: Colour | None = None
    ) -> None:
        """Filled with `fill`, or else outlined."""
        corners = [self.px(v) for v in (x, y, x + max(width, 0), y + max(height, 0))]
        self.draw.rectangle(corners, fill, None if fill else self.ink)

    def rule(self, start: float = 0, end: float = 1, colour: Colour | None = None) -> None:
        self.box(self.across(start), self.y, self.across(end) - self.across(start), 0.4, colour)

    def put(
        self,
        x: float,
        text: str,
        size: float = 1,
        bold: bool = False,
        colour: Colour | None = None,
        align: str = "l",
        face: fonts.Face | None = None,
    ) -> None:
        """Write at `y` without moving it. `size` is a multiple; `align` is l, m or r."""
        font = fonts.font((face or self.face)[bold], self.px(self.size * size))
        self.draw.text((self.px(x), self.px(self.y)), text, colour or self.ink, font, align + "a")

    def write(
        self,
        text: str,
        size: float = 1,
        bold: bool = False,
        colour: Colour | None = None,
        align: str = "l",
        indent: float = 0,
    ) -> None:
        """Write a paragraph and move below it. `align` may also be j, for justified."""
        font = fonts.font(self.face[bold], self.px(self.size * size))
        width, space = self.px(self.right - self.left - indent), font.getlength(" ")
        x = {"m": self.across(0.5), "r": self.right}.get(align, self.left + indent)
        words = [(word, font.getlength(word)) for word in text.split()]
        while words and self.room > self.size * size:
            count, used = 1, words[0][1]
            while count < len(words) and used + space + words[count][1] <= width:
                count, used = count + 1, used + space + words[count][1]
            line, words = words[:count], words[count:]
            if align == "j" and words and count > 1:
                at = x
                for word, length in line:
                    self.put(at, word, size, bold, colour)
                    at += (length + space + (width - used) / (count - 1)) / self.scale
            else:
                joined = " ".join(word for word, _ in line)
                self.put(x, joined, size, bold, colour, align.replace("j", "l"))
            self.skip(size)
        if words:
            self.y = max(self.y, self.bottom)

    def lines(self, texts: Sequence[str], size: float = 1, align: str = "l") -> None:
        for text in texts:
            self.write(text, size, align=align)

    def heading(self, text: str, size: float = 1.2, align: str = "l") -> None:
        self.skip(0.6)
        self.write(text, size, True, self.accent, align)
        self.skip(0.3)

    def paragraphs(self, least: int, most: int, align: str = "l") -> None:
        for _ in self.times(least, most):
            self.write(self.words.prose(), align=align)
            self.skip(0.7)

    def bullets(self, least: int, most: int, size: float = 1, indent: float = 0) -> None:
        for _ in self.times(least, most):
            if self.room > 2 * self.size:
                self.put(self.left + indent, "•", size)
                self.write(self.words.sentence(3, 11, ""), size, indent=indent + 1.2 * self.size)
                self.skip(0.2)

    def pairs(self, rows: Sequence[tuple[str, str]], start: float = 0, gap: float = 7) -> None:
        """Labels with their values `gap` letter heights to the right."""
        bold = self.chance(0.7)
        for label, value in rows:
            self.put(self.across(start), label, bold=bold)
            self.put(self.across(start) + gap * self.size, value)
            self.skip()

    def table(self, rows: Sequence[Sequence[str]], shares: Sequence[float], aligns: str) -> None:
        """A table in one of several styles. The first row is its head."""
        style, step = self.words.pick("grid rules zebra bare"), self.random.uniform(1.4, 2.2)
        head = self.random.choice([self.accent, self.tint, None])
        edges = [self.across(sum(shares[:i]) / sum(shares)) for i in range(len(shares) + 1)]
        height, pad = self.size * step, self.size * (step - 1.15) / 2
        for number, row in enumerate(rows[: max(0, int(self.room // height))]):
            striped = self.tint if style == "zebra" and number % 2 == 0 else None
            if fill := striped if number else head:
                self.box(self.left, self.y, self.right - self.left, height, fill)
            colour = WHITE if fill == self.accent else None
            self.y += pad
            for cell, start, end, align in zip(row, edges, edges[1:], aligns, strict=False):
                x = {"l": start + 5, "m": (start + end) / 2, "r": end - 5}[align]
                fitting = cell[: int((end - start) / self.size / 0.52)]
                self.put(x, fitting, 0.92, number == 0, colour, align)
                if style == "grid":
                    self.box(start, self.y - pad, end - start, height)
            self.y += height - pad
            if style == "rules" or number in (0, len(rows) - 1):
                self.rule(colour=GREY if number else None)
        self.skip()
