"""Says what a file is from its first bytes. Its name plays no part."""

import re
from pathlib import Path

from nightdesk_ml.errors import BadFile

_HEAD = 8192

# Each table is tried in order, against the start of the file.
_PICTURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "TIFF": rb"II[*+]\0(?!....CR)|MM\0[*+]",
    "WEBP": rb"RIFF....WEBP",
    "AVIF": rb"....ftyp(....){0,8}avi[fs]",
    "HEIF": rb"....ftyp(he[iv][cxms]|m[is]f1)",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "JPEG2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "PPM": rb"P[1-6]\s+(#[^\n]*\n\s*)*\d+\s+\d",
}
# These may hold a PDF as it is, so they are told apart before one is looked for.
_CONTAINERS = {
    "an OpenDocument file": rb"PK\x03\x04.{26}mimetypeapplication/vnd\.oasis",
    "a Word document": rb"PK\x03\x04.*word/(_rels/)?document",
    "an Excel workbook": rb"PK\x03\x04.*xl/(_rels/|workbook|worksheets/)",
    "a PowerPoint presentation": rb"PK\x03\x04.*ppt/(_rels/|presentation|slide)",
    "an Office file": rb"PK\x03\x04.*(\[Content_Types\]\.xml|docProps/)",
    "an Office file or Outlook message": rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "a ZIP archive": rb"PK(\x03\x04|\x05\x06|\x07\x08)",
    "a RAR archive": rb"Rar!\x1a\x07",
    "a 7-Zip archive": rb"7z\xbc\xaf\x27\x1c",
    "a tar archive": rb".{257}ustar",
    "a compressed archive": rb"\x1f\x8b\x08|BZh[1-9]1AY|\xfd7zXZ|\x28\xb5\x2f\xfd",
}
_PDF = rb"%PDF-\d.*?\d\s+obj|\A\s*%PDF"
_OTHERS = {
    "an RTF document": rb"\{\\rtf",
    "a PostScript file": rb"%!PS|\xc5\xd0\xd3\xc6",
    "a DjVu document": rb"AT&TFORM",
    "a JPEG XL image": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "a Photoshop file": rb"8BPS",
    "a camera's raw file": rb"II\*\0....CR|....ftypcrx |FUJIFILMCCD",
    "a video or sound file": rb"....ftyp|RIFF....(AVI |WAVE)|\x1aE\xdf\xa3|ID3[\2-\4]|OggS",
    "a program": rb"MZ.*PE\0\0|\x7fELF",
    "an SVG drawing": rb"[^\0]*<svg[\s>]",
    "a web page": rb"(?i)[^\0]*<(!doctype html|html[\s>])",
    "an email": rb"(?i)([^\0]*\n)?(mime-version|message-id): ",
    "a text file": rb"[^\0-\x08\x0e-\x19]+\Z|(\xff\xfe|\xfe\xff)",
    "a file that starts with zeros, as an unfinished copy does": rb"\0+\Z",
}


def identify(path: Path) -> str:
    """`PDF`, or the picture format as Pillow names it. Anything else is refused as what it is."""
    with path.open("rb") as file:
        head = file.read(_HEAD)
    if kind := _first_match(_PICTURES, head):
        return kind
    container = _first_match(_CONTAINERS, head)
    if not container and re.search(_PDF, head, re.DOTALL):
        return "PDF"
    what = container or _first_match(_OTHERS, head) or "of no known type"
    raise BadFile(f"not a scan: it is {what}")


def _first_match(table: dict[str, bytes], head: bytes) -> str | None:
    return next((name for name, start in table.items() if re.match(start, head, re.DOTALL)), None)
