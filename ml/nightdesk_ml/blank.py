"""Tells an empty sheet, with its dust, holes and shadows, from one with as little as a word."""

import cv2
import numpy as np

from nightdesk_ml.align.scaling import halve, to_grey
from nightdesk_ml.records import Pixels

_MARGIN = 0.035
"""Of the long side: as far as a scanner's border or the sheet's shadow reaches in."""
_FULL = 0.02
"""No dirt covers this share of a sheet."""
_FAINTEST = 12
"""Grey levels below the paper."""
_SPECK = 0.006
"""Of the long side: under 2 mm, which is less than the smallest digit."""


def is_blank(pixels: Pixels) -> bool:
    """Whether an aligned page holds no mark. In doubt, it is not blank."""
    if min(pixels.shape[:2]) < 32:
        return int(np.ptp(to_grey(pixels))) < _FAINTEST
    if _plainly_written(pixels):
        return False
    grey = to_grey(pixels)
    while max(grey.shape) > 1400 and min(grey.shape) > 64:
        grey = halve(grey)
    margin = min(round(_MARGIN * max(grey.shape)), min(grey.shape) // 8)
    inside = np.s_[margin:-margin, margin:-margin]
    ink = _find_ink(grey)
    if cv2.countNonZero(ink[inside]) > _FULL * ink.size or _shaded(grey[inside]):
        return False
    _, labels, blots, _ = cv2.connectedComponentsWithStats(ink)
    reaches_in = np.bincount(labels[inside][ink[inside] > 0], minlength=len(blots)) > 0
    kept = [i > 0 and not _of_the_sheet(b, reaches_in[i], ink.shape) for i, b in enumerate(blots)]
    return _only_dust(np.array(kept, np.uint8)[np.asarray(labels)])


def _plainly_written(pixels: np.ndarray) -> bool:
    """Settles most pages from a few rows: many sharp edges, away from the sides."""
    height, width = pixels.shape[:2]
    rows = pixels[height // 8 : -height // 8 : max(1, height // 64), width // 8 : -width // 8]
    rows = to_grey(np.ascontiguousarray(rows))
    return bool((cv2.absdiff(rows[:, 2:], rows[:, :-2]) > 80).mean() > 0.002)


def _find_ink(grey: np.ndarray) -> np.ndarray:
    """What differs from the paper around it by more than the paper's own grain."""
    smooth = cv2.blur(grey, (2, 2))
    coarse = cv2.resize(smooth, None, fx=1 / 8, fy=1 / 8) if min(grey.shape) > 64 else smooth
    mirrored = cv2.copyMakeBorder(coarse, 4, 4, 4, 4, cv2.BORDER_REFLECT_101)
    paper = cv2.resize(cv2.medianBlur(mirrored, 9)[4:-4, 4:-4], grey.shape[::-1])
    contrast = cv2.absdiff(paper, smooth)
    grain = 1.5 * float(np.median(contrast[::7, ::7]))
    ink = (contrast > max(_FAINTEST, min(5 * grain, 48))).view(np.uint8)
    return cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))


def _shaded(grey: np.ndarray) -> bool:
    """Broad areas of light and dark are a picture, however smooth it is."""
    dark, light = np.percentile(grey[::8, ::8], [5, 95])
    return bool(light - dark > 100)


def _of_the_sheet(blot: np.ndarray, reaches_in: bool, shape: tuple[int, ...]) -> bool:
    """A border or a punched hole. `blot` is left, top, width, height and area."""
    left, top, width, height, area = (int(value) for value in blot)
    side = max(shape)
    short, long = sorted((width, height))
    gap = min(left, top, shape[1] - left - width, shape[0] - top - height)
    border = not reaches_in and (gap <= 2 or long > 0.25 * side)
    round_and_solid = short > 0.8 * long and 0.6 < area / (width * height) < 0.9
    hole = round_and_solid and 0.012 * side < long < 0.04 * side and gap < 0.07 * side
    return border or hole


def _only_dust(ink: np.ndarray) -> bool:
    """Specks that lie close together are the remains of a faint word, so they count as one."""
    joined = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    sides = cv2.connectedComponentsWithStats(joined)[2][1:, 2:4]
    return bool((sides < _SPECK * max(ink.shape)).all())
