"""Tells an empty sheet, with its dust, holes and shadows, from one with as little as a word."""

import cv2
import numpy as np

from nightdesk_ml.align.scaling import halve, to_grey
from nightdesk_ml.records import Pixels

_MARGIN = 0.02
"""Of each side: left to the scanner's border."""
_FULL = 0.02
"""No dirt covers this share of a sheet."""
_FAINTEST = 12
"""Grey levels below the paper."""
_SPECK = 0.006
"""Of the long side: under 2 mm, which is less than the smallest digit."""


def is_blank(pixels: Pixels) -> bool:
    """Whether an aligned page holds no mark. In doubt, it is not blank."""
    height, width = pixels.shape[:2]
    if min(height, width) < 32:
        return int(np.ptp(to_grey(pixels))) < _FAINTEST
    top, left = round(_MARGIN * height), round(_MARGIN * width)
    inside = pixels[top : height - top, left : width - left]
    if _plainly_written(inside):
        return False
    grey = to_grey(inside)
    while max(grey.shape) > 1400:
        grey = halve(grey)
    ink = _find_ink(grey)
    if cv2.countNonZero(ink) > _FULL * ink.size or _shaded(grey):
        return False
    return not any(_is_mark(box, ink.shape) for box in _blots(ink))


def _plainly_written(pixels: np.ndarray) -> bool:
    """Settles most pages from a few rows: many sharp edges, away from the sides."""
    height, width = pixels.shape[:2]
    rows = pixels[height // 8 : -height // 8 : max(1, height // 64), width // 8 : -width // 8]
    rows = to_grey(np.ascontiguousarray(rows))
    return bool((cv2.absdiff(rows[:, 2:], rows[:, :-2]) > 80).mean() > 0.01)


def _find_ink(grey: np.ndarray) -> np.ndarray:
    """What differs from the paper around it by more than the paper's own grain."""
    smooth = cv2.blur(grey, (2, 2))
    coarse = cv2.resize(smooth, None, fx=1 / 8, fy=1 / 8) if min(grey.shape) > 64 else smooth
    paper = cv2.resize(cv2.medianBlur(coarse, 9), grey.shape[::-1])
    contrast = cv2.absdiff(paper, smooth)
    grain = 1.5 * float(np.median(contrast[::7, ::7]))
    return (contrast > max(_FAINTEST, min(5 * grain, 48))).view(np.uint8)


def _shaded(grey: np.ndarray) -> bool:
    """Broad areas of light and dark are a picture, however smooth it is."""
    height, width = grey.shape
    dark, light = np.percentile(grey[height // 8 : -height // 8 : 8, width // 8 :: 8], [5, 95])
    return bool(light - dark > 100)


def _blots(ink: np.ndarray) -> np.ndarray:
    """A row for each blot: left, top, width, height, area. The strokes of a word are one blot."""
    joined = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    return cv2.connectedComponentsWithStats(joined)[2][1:]


def _is_mark(blot: np.ndarray, shape: tuple[int, ...]) -> bool:
    left, top, width, height, area = (int(value) for value in blot)
    side = max(shape)
    short, long = sorted((width, height))
    gap = min(left, top, shape[1] - left - width, shape[0] - top - height)
    speck = long < _SPECK * side
    shadow = gap == 0 and short < 0.03 * side and (long > 6 * short or area > 0.4 * width * height)
    round_and_solid = short > 0.8 * long and 0.7 < area / (width * height) < 0.9
    hole = round_and_solid and 0.012 * side < long < 0.04 * side and gap < 0.05 * side
    return not (speck or shadow or hole)
