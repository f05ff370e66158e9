"""The last step of every reader: reduce, make the pixels square, and turn upright."""

from dataclasses import dataclass

import cv2
import numpy as np

from nightdesk_ml.records import Pixels, RawPage

Size = tuple[int, int]

# EXIF orientation: whether to swap the axes, and then which to flip, in OpenCV's code.
_TURNS = {
    2: (False, 1),
    3: (False, -1),
    4: (False, 0),
    5: (True, None),
    6: (True, 1),
    7: (True, -1),
    8: (True, 0),
}


@dataclass(frozen=True)
class Sheet:
    """A page as it is stored.

    `pixels` may be reduced already. `size` is the full (width, height) with square pixels,
    before the turn that the EXIF value `orientation` asks for.
    """

    pixels: Pixels
    size: Size
    orientation: int = 1

    def finish(self, number: int, max_side: int | None) -> RawPage:
        factor = reduction(self.size, max_side)
        pixels = _resize(self.pixels, *(max(1, side // factor) for side in self.size))
        swap, flip = _TURNS.get(self.orientation, (False, None))
        if swap:
            pixels = np.asarray(cv2.transpose(pixels))
        if flip is not None:
            pixels = np.asarray(cv2.flip(pixels, flip))
        size = (self.size[1], self.size[0]) if swap else self.size
        return RawPage(number, np.require(pixels, requirements=["C", "W"]), size)


def reduction(size: Size, max_side: int | None) -> int:
    """The least power of two that brings the long side, rounded up, within `max_side`."""
    factor = 1
    while max_side and max(size) > max_side * factor:
        factor *= 2
    return factor


def square_size(size: Size, dpi: tuple[float, float] | None) -> Size:
    """The size once the coarser axis is stretched. A dpi that no scanner has says nothing."""
    width, height = size
    if dpi is None or not all(50 <= value <= 9600 for value in dpi):
        return size
    across, down = dpi
    finer = max(dpi)
    if not 1.02 < finer / min(dpi) < 2.2:
        return size
    return round(width * finer / across), round(height * finer / down)


def _resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """Resize with no aliasing, or only by halving if that comes within a pixel.

    OpenCV halves several times faster than it averages by any other factor.
    """
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        rows, columns = pixels.shape[0] // 2, pixels.shape[1] // 2
        even = pixels[: 2 * rows, : 2 * columns]
        pixels = np.asarray(cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA))
    if abs(pixels.shape[1] - width) <= 1 and abs(pixels.shape[0] - height) <= 1:
        return pixels
    steep = pixels.shape[1] >= 2 * width or pixels.shape[0] >= 2 * height
    method = cv2.INTER_AREA if steep else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=method))
