"""Small pages, and files of them, whose right reading is known."""

import io

import cv2
import numpy as np
from PIL import Image

from nightdesk_ml.decode import read_pages


def page(width=240, height=320):
    """A grey page that looks different after any turn, flip or inversion."""
    pixels = np.full((height, width), 255, np.uint8)
    pixels[height // 16 : height // 4, width // 12 : width // 2] = 0
    for row in range(height // 3, height * 3 // 4, height // 10):
        pixels[row : row + height // 40, width // 12 : width * 3 // 4] = 0
    return pixels


def colour_page(width=240, height=320):
    """The page, with a red stamp at its foot."""
    pixels = np.dstack([page(width, height)] * 3)
    pixels[height * 4 // 5 : height * 19 // 20, width // 2 : width * 9 // 10] = (220, 20, 20)
    return pixels


def encoded(pixels, kind, mode=None, **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    buffer = io.BytesIO()
    (image.convert(mode) if mode else image).save(buffer, kind, **options)
    return buffer.getvalue()


def group4(*pages, **options):
    first, *rest = (Image.fromarray(pixels > 127) for pixels in pages)
    return encoded(
        first, "TIFF", compression="group4", save_all=True, append_images=rest, **options
    )


def saved(folder, data, name="scan"):
    path = folder / name
    path.write_bytes(data)
    return path


def read(folder, data, **options):
    return list(read_pages(saved(folder, data), **options))


def difference(pixels, expected):
    """The mean difference in levels, at the size of `expected`. The shapes must be alike."""
    height, width = expected.shape[:2]
    assert abs(pixels.shape[1] / pixels.shape[0] * height / width - 1) < 0.015, pixels.shape
    pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
    return np.abs(np.atleast_3d(pixels).astype(int) - np.atleast_3d(expected)).mean()


def shows(pages, *expected, within=4):
    assert len(pages) == len(expected)
    for found, pixels in zip(pages, expected, strict=True):
        assert found.pixels.dtype == np.uint8
        assert difference(found.pixels, pixels) <= within
    return True
