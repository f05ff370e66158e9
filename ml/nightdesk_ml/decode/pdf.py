"""PDF: a scanned page's one image is taken as it is, and any other page is drawn."""

import io
import re
import threading
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import IO

import cv2
import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from nightdesk_ml.decode.picture import load_reduced, open_image
from nightdesk_ml.decode.refusals import CUT_SHORT, check_pixels
from nightdesk_ml.decode.sheet import Sheet, Size, reduction
from nightdesk_ml.errors import BadFile
from nightdesk_ml.records import Limits, Pixels

_PDFIUM = threading.RLock()
"""PDFium is not thread-safe, even across documents."""

_PAGES_AN_OPENING = 16
"""PDFium keeps every stream that it has read until the document is closed."""

_CHUNK = 1 << 20
_SIDES = 2000, 6000
"""A drawn page's full size is 300 dpi, with its long side held between these."""

# What changes an image's looks, and PDFium can't be asked about. An image's dictionary is never
# compressed or encrypted, so a file without these words has no such image.
_IMAGE_EFFECTS = re.compile(
    rb"/(?:SMask(?!\s*/None)|Mask\b|ImageMask\s+true|ColorTransform\s+0|OC\b|TR2?\b"
    rb"|Decode\b(?!\s*\[(?:\s*0(?:\.0*)?\s+1(?:\.0*)?)+\s*\]))"
)
_PLAIN_COLOURS = {
    raw.FPDF_COLORSPACE_DEVICEGRAY,
    raw.FPDF_COLORSPACE_DEVICERGB,
    raw.FPDF_COLORSPACE_CALGRAY,
    raw.FPDF_COLORSPACE_CALRGB,
    raw.FPDF_COLORSPACE_ICCBASED,
}
_ORIENTATIONS = {0: 1, 90: 6, 180: 3, 270: 8}


class _FromHeader(io.FileIO):
    """The file from `%PDF` on. PDFium itself looks no further than 1,024 bytes for that."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._start = self.read(_CHUNK // 64).index(b"%PDF")

    def seek(self, offset: int, whence: int = 0, /) -> int:
        return super().seek(offset + (self._start if whence == 0 else 0), whence) - self._start

    def tell(self) -> int:
        return super().tell() - self._start


class PdfReader:
    def __init__(self, path: Path, limits: Limits) -> None:
        self._path, self._limits = path, limits
        with path.open("rb") as file:
            if _ends_early(file):
                raise BadFile(CUT_SHORT)
        with _PDFIUM:
            self._load()
            self.count = len(self._pdf)

    def read(self, index: int, max_side: int | None) -> Sheet:
        with _PDFIUM:
            if self._read == _PAGES_AN_OPENING:
                self.close()
                self._load()
            self._read += 1
            with closing(self._pdf[index]) as page:
                for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
                    width, height = image.get_px_size()
                    check_pixels(max(1, width), max(1, height), self._limits)
                scan = _only_image(page)
                if scan is not None and not self._has_image_effects:
                    return _take(scan, page, max_side)
                return _draw(page, max_side)

    def close(self) -> None:
        with _PDFIUM:
            self._pdf.close()
            self._file.close()

    def _load(self) -> None:
        self._file, self._read = _FromHeader(self._path), 0
        try:
            self._pdf = pdfium.PdfDocument(self._file)
        except pdfium.PdfiumError as error:
            self._file.close()
            if error.err_code == raw.FPDF_ERR_PASSWORD:
                raise BadFile("password-protected: the PDF needs a password to open") from error
            if error.err_code == raw.FPDF_ERR_SECURITY:
                raise BadFile("locked: the PDF needs a certificate or plug-in to open") from error
            raise
        if self._pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
            self.close()
            raise BadFile("dynamic form: only Adobe's reader can draw this PDF (XFA)")
        self._pdf.init_forms()

    @cached_property
    def _has_image_effects(self) -> bool:
        with self._path.open("rb") as file:
            overlap = b""
            while chunk := file.read(_CHUNK):
                if _IMAGE_EFFECTS.search(overlap + chunk):
                    return True
                overlap = chunk[-32:]
        return False


def _ends_early(file: IO[bytes]) -> bool:
    """PDFium would mend such a file, and draw the pages that are missing as white ones."""
    file.seek(max(0, file.seek(0, io.SEEK_END) - _CHUNK))
    tail = file.read()
    end = max(tail.rfind(b"%%EOF"), tail.rfind(b"startxref"))
    return end < 0 or re.search(rb"\d\s+obj\b", tail[end:]) is not None


def _only_image(page: pdfium.PdfPage) -> pdfium.PdfImage | None:
    """The image that fills the page upright, if nothing else shows. OCR's text is invisible."""
    if raw.FPDFPage_GetAnnotCount(page):
        return None
    image = None
    for part in page.get_objects(max_depth=1):
        if part.type == raw.FPDF_PAGEOBJ_IMAGE and image is None:
            image = part
        elif raw.FPDFTextObj_GetTextRenderMode(part) != raw.FPDF_TEXTRENDERMODE_INVISIBLE:
            return None
    if image is None or raw.FPDFPageObj_HasTransparency(image):
        return None
    if raw.FPDFClipPath_CountPaths(raw.FPDFPageObj_GetClipPath(image)) > 0:
        return None
    left, bottom, right, top = page.get_bbox()
    filling = (right - left, 0, 0, top - bottom, left, bottom)
    tolerance = 0.002 * max(right - left, top - bottom)
    return image if np.allclose(image.get_matrix().get(), filling, 0, tolerance) else None


def _take(image: pdfium.PdfImage, page: pdfium.PdfPage, max_side: int | None) -> Sheet:
    matrix = image.get_matrix()
    width, height = image.get_px_size()
    scale = max(width / matrix.a, height / matrix.d)
    size = max(1, round(matrix.a * scale)), max(1, round(matrix.d * scale))
    if size[0] * size[1] > 8 * width * height:
        return _draw(page, max_side)
    pixels = _plain_jpeg(image, reduction(size, max_side))
    if pixels is None:
        pixels = _decoded(image)
    return Sheet(pixels, size, _ORIENTATIONS[page.get_rotation()])


def _plain_jpeg(image: pdfium.PdfImage, factor: int) -> Pixels | None:
    """PDFium can't decode at a reduced scale, so it gets only what is unusual or damaged."""
    if image.get_filters(skip_simple=True) != ["DCTDecode"]:
        return None
    if image.get_metadata().colorspace not in _PLAIN_COLOURS:
        return None
    with suppress(OSError, ValueError):
        data = io.BytesIO(image.get_data(decode_simple=True))
        jpeg = open_image(data, "JPEG")
        if jpeg.mode != "CMYK" and jpeg.size == tuple(image.get_px_size()):
            return load_reduced(jpeg, data, factor)
    return None


def _draw(page: pdfium.PdfPage, max_side: int | None) -> Sheet:
    """Draw to a budget of pixels: at a fixed dpi a poster is huge and a stamp is lost."""
    points = page.get_size()
    side = min(max(max(points) * 300 / 72, _SIDES[0]), _SIDES[1])
    size: Size = (
        max(1, round(points[0] * side / max(points))),
        max(1, round(points[1] * side / max(points))),
    )
    drawn = max(size) // reduction(size, max_side)
    pixels = _pixels(page.render(scale=(drawn - 0.01) / max(points)))
    if pixels.min() == 255:
        # PDFium leaves out an image that it can't decode. Asked for it alone, it says so.
        for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
            _decoded(image)
    return Sheet(pixels, size)


def _decoded(image: pdfium.PdfImage) -> Pixels:
    try:
        return _pixels(image.get_bitmap())
    except pdfium.PdfiumError as error:
        raise ValueError(f"its image can't be decoded ({' '.join(image.get_filters())})") from error


def _pixels(bitmap: pdfium.PdfBitmap) -> Pixels:
    """A copy, since the bitmap's memory is PDFium's."""
    stored = bitmap.to_numpy()
    if bitmap.n_channels == 1:
        return stored.reshape(stored.shape[:2]).copy()
    return np.asarray(cv2.cvtColor(stored, cv2.COLOR_BGR2RGB))
