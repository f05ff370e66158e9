"""Writes a PDF a page at a time.

Pillow holds every page until the end, and PDFium must not be called from the app's threads.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

_A4 = 595, 842
"""In points. A scan's true size is often unknown, so its long side is made A4's."""
_CATALOG, _PAGES = 1, 2


@dataclass(frozen=True)
class Sheet:
    jpeg: bytes
    width: int
    height: int
    colour: bool


def write_pdf(sheets: Iterable[Sheet | str]) -> Iterator[bytes]:
    """A string stands for a page with that line of ASCII text on it."""
    pending = b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n"
    position, offsets = 0, {}
    for number, body in _objects(sheets):
        offsets[number] = position + len(pending)
        pending += b"%d 0 obj\n%b\nendobj\n" % (number, body)
        yield pending
        position, pending = position + len(pending), b""
    size = len(offsets) + 1
    table = "".join(f"{offsets[number]:010} 00000 n \n" for number in range(1, size))
    trailer = f"trailer\n<</Size {size}/Root {_CATALOG} 0 R>>\nstartxref\n{position}\n%%EOF\n"
    yield f"xref\n0 {size}\n0000000000 65535 f \n{table}{trailer}".encode()


def _objects(sheets: Iterable[Sheet | str]) -> Iterator[tuple[int, bytes]]:
    """Three objects for each page: what it draws with, how it draws, and the page itself."""
    kids = []
    for first, sheet in zip(count(_PAGES + 1, 3), sheets):
        if isinstance(sheet, str):
            (width, height), kind = _A4, "Font"
            resource = b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
            drawing = f"BT /R 14 Tf 72 720 Td <{sheet.encode('ascii').hex()}> Tj ET"
        else:
            scale = max(_A4) / max(sheet.width, sheet.height)
            width, height = max(3, round(sheet.width * scale)), max(3, round(sheet.height * scale))
            kind, resource = "XObject", _image(sheet)
            drawing = f"{width} 0 0 {height} 0 0 cm /R Do"
        page = (
            f"<</Type/Page/Parent {_PAGES} 0 R/MediaBox[0 0 {width} {height}]"
            f"/Resources<</{kind}<</R {first} 0 R>>>>/Contents {first + 1} 0 R>>"
        )
        yield from enumerate([resource, _stream("", drawing.encode()), page.encode()], first)
        kids.append(f"{first + 2} 0 R")
    yield _PAGES, f"<</Type/Pages/Count {len(kids)}/Kids[{' '.join(kids)}]>>".encode()
    yield _CATALOG, f"<</Type/Catalog/Pages {_PAGES} 0 R>>".encode()


def _image(sheet: Sheet) -> bytes:
    entries = (
        f"/Type/XObject/Subtype/Image/Width {sheet.width}/Height {sheet.height}/BitsPerComponent 8"
        f"/ColorSpace/{'DeviceRGB' if sheet.colour else 'DeviceGray'}/Filter/DCTDecode"
    )
    return _stream(entries, sheet.jpeg)


def _stream(entries: str, data: bytes) -> bytes:
    return b"<<%b/Length %d>>\nstream\n%b\nendstream" % (entries.encode(), len(data), data)
