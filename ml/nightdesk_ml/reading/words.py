"""What has been read on a page, and its stored form."""

import gzip
import json
from dataclasses import asdict, dataclass
from typing import Literal, NamedTuple, Self

from nightdesk_ml.errors import NightdeskError
from nightdesk_ml.records import Geometry

FORMAT = 1
_STEPS = 2000
"""A box is stored to this part of the page: about a tenth of a millimetre."""

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the page."""
Source = Literal["ocr", "pdf"]


class Word(NamedTuple):
    text: str
    box: Box


Lines = list[list[Word]]


@dataclass(frozen=True)
class Reading:
    """The boxes lie on the page as `geometry` draws it."""

    lines: Lines
    geometry: Geometry
    source: Source

    @property
    def text(self) -> str:
        return "\n".join(" ".join(word.text for word in line) for line in self.lines)

    def encode(self) -> bytes:
        """Gzipped JSON, with the same bytes for the same reading."""
        stored = {
            "format": FORMAT,
            "source": self.source,
            "geometry": asdict(self.geometry),
            "lines": [[word.text for word in line] for line in self.lines],
            "boxes": [[[round(_STEPS * x) for x in w.box] for w in line] for line in self.lines],
        }
        return gzip.compress(json.dumps(stored, separators=(",", ":")).encode(), mtime=0)

    @classmethod
    def decode(cls, data: bytes) -> Self:
        stored = json.loads(gzip.decompress(data))
        if stored["format"] > FORMAT:
            raise NightdeskError("This text was stored by a newer Nightdesk. Upgrade Nightdesk.")
        lines = [
            [
                Word(text, (a / _STEPS, b / _STEPS, c / _STEPS, d / _STEPS))
                for text, (a, b, c, d) in zip(texts, boxes, strict=True)
            ]
            for texts, boxes in zip(stored["lines"], stored["boxes"], strict=True)
        ]
        return cls(lines, geometry_of(stored["geometry"]), stored["source"])


def geometry_of(stored: dict) -> Geometry:
    """From its JSON form."""
    corners = stored["corners"] and tuple(map(tuple, stored["corners"]))
    return Geometry(tuple(stored["size"]), corners, stored["rotation"], stored["skew"])
