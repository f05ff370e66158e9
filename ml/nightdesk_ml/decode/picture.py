"""The formats that hold one page. Further frames are previews or animation, and are left out."""

import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageChops, ImageStat, UnidentifiedImageError

from nightdesk_ml.decode.refusals import CUT_SHORT, check_pixels
from nightdesk_ml.decode.sheet import Sheet, reduction, square_size
from nightdesk_ml.decode.tones import from_pillow
from nightdesk_ml.errors import BadFile
from nightdesk_ml.records import Limits, Pixels

Image.MAX_IMAGE_PIXELS = None  # Limits.page_pixels takes its place.

_JPEG_MODES = {"L": cv2.IMREAD_GRAYSCALE, "RGB": cv2.IMREAD_COLOR_RGB}
_JPEG_SCALES = {
    1: 0,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
}


class PictureReader:
    count = 1

    def __init__(self, path: Path, kind: str, limits: Limits) -> None:
        self._path, self._kind, self._limits = path, kind, limits
        if kind == "HEIF":
            import pillow_heif

            pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)

    def read(self, index: int, max_side: int | None) -> Sheet:
        with self._path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            if _ends_early(file, self._kind):
                raise BadFile(CUT_SHORT)
            image = open_image(file, self._kind)
            check_pixels(*image.size, self._limits)
            size = square_size(image.size, image.info.get("dpi"))
            pixels = load_reduced(image, file, reduction(size, max_side))
            return Sheet(pixels, size, _orientation(image))

    def close(self) -> None:
        """Nothing stays open."""


def open_image(file: IO[bytes], kind: str) -> Image.Image:
    """Open with the one plugin that the content calls for."""
    try:
        return Image.open(file, formats=[kind])
    except UnidentifiedImageError as error:
        raise ValueError("its header can't be read") from error


def load_reduced(image: Image.Image, file: IO[bytes], factor: int) -> Pixels:
    """The pixels, smaller by up to `factor` where the codec can skip the work (JPEG)."""
    if image.format in ("JPEG", "MPO") and image.mode in _JPEG_MODES:
        # OpenCV spares two copies of the page. Where it fails, Pillow says why.
        file.seek(0)
        flags = _JPEG_MODES[image.mode] | _JPEG_SCALES[min(factor, 8)]
        data = np.frombuffer(file.read(), np.uint8)
        if (pixels := cv2.imdecode(data, flags | cv2.IMREAD_IGNORE_ORIENTATION)) is not None:
            return np.asarray(pixels)
    image.draft(None, (max(1, image.width // factor), max(1, image.height // factor)))
    if image.mode == "CMYK" and "adobe" not in image.info:
        # Without Adobe's marker nothing says whether 0 is no ink or full ink. Paper is light.
        light = ImageStat.Stat(image.convert("L")).mean[0] > 96
        image = image if light else ImageChops.invert(image)
    return from_pillow(image)


def _orientation(image: Image.Image) -> int:
    """Damaged metadata is no reason to lose a page."""
    with suppress(Exception):
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    return 1


def _ends_early(file: IO[bytes], kind: str) -> bool:
    """The truncations that a codec would miss, or report as some other damage."""
    size = os.fstat(file.fileno()).st_size
    if kind == "WEBP":
        return int.from_bytes(file.read(8)[4:], "little") + 8 > size + 1
    if kind in ("AVIF", "HEIF", "JPEG2000"):
        return _box_overruns(file, size)
    if kind != "JPEG":
        return False
    # A copy over the network sets the length first, so what is missing reads as zeros.
    file.seek(max(0, size - 1024))
    if any(file.read()):
        return False
    file.seek(0)
    return not file.read().rstrip(b"\0").endswith(b"\xff\xd9")


def _box_overruns(file: IO[bytes], size: int) -> bool:
    start = 0
    while start + 8 <= size:
        file.seek(start)
        header = file.read(16)
        length = int.from_bytes(header[:4])
        length = int.from_bytes(header[8:]) if length == 1 else length
        if length < 8 or not header[4:8].strip().isalnum():
            return False
        start += length
    return start > size
