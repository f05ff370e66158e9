"""Tells a page that fills its image from a page that lies on something."""

import cv2
import numpy as np

from nightdesk_ml.align import quads
from nightdesk_ml.align.scaling import fit_within, size_of, to_grey

WHITE = 247
"""Scanners and software clip paper to white. A camera hardly ever does that to a desk."""
SQUARE = np.sin(np.radians(0.3))
MARK_CONTRAST = 48
FEWEST_MARKS = 30
"""Pixels at a long side of 512: a short word."""


def is_plainly_flat(grey: np.ndarray) -> bool:
    """Whether paper runs out to the image's rim, which spares it the corner network.

    The rim must be white, or else evenly of the very tone that the middle has.
    """
    rim = _rim(grey)
    if (rim >= WHITE).mean() >= 0.5:
        return True
    low, tone, high = np.percentile(rim, (10, 50, 90))
    height, width = grey.shape
    middle = grey[height // 3 : -height // 3 : 6, width // 3 : -width // 3 : 6]
    if tone < 200 or high - low > 10 or (middle >= low).mean() < 0.4:
        return False
    return bool(abs(np.median(middle[middle >= low]) - tone) <= 1)


def has_white_margin(grey: np.ndarray) -> bool:
    """Whether the rim is clean paper nearly all the way round."""
    return bool((_rim(grey) >= WHITE).mean() >= 0.9)


def is_part_of_page(pixels: np.ndarray, quad: np.ndarray) -> bool:
    """Whether `quad` is a panel, table or picture with more of the page around it.

    It is if the image doesn't look like a camera's, and anything is printed outside the quad.
    """
    tilt = np.abs(quads.sides(quad)).min(1) / quads.lengths(quad)
    if tilt.max() > SQUARE and not _is_black_and_white(pixels):
        return False
    small = fit_within(to_grey(pixels), 512)
    contrast = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    outline = [(quad * np.divide(size_of(small), size_of(pixels))).astype(np.int32)]
    cv2.fillPoly(contrast, outline, [0])
    cv2.polylines(contrast, outline, True, [0], 8)
    return int(np.count_nonzero(contrast > MARK_CONTRAST)) >= FEWEST_MARKS


def _rim(grey: np.ndarray) -> np.ndarray:
    step = max(1, max(grey.shape) // 200)
    down, across = (np.array([0.01, 0.03, 0.97, 0.99])[:, None] * grey.shape).astype(int).T
    return np.concatenate([grey[down, ::step].ravel(), grey[::step, across].ravel()])


def _is_black_and_white(pixels: np.ndarray) -> bool:
    """As a fax is, even once reduced: colourless, and mostly at one extreme or the other."""
    sample = np.atleast_3d(pixels[::16, ::16])
    extreme = (sample >= WHITE) | (sample <= 255 - WHITE)
    return bool(extreme.mean() > 0.5 and (sample[..., 0] == sample[..., -1]).all())
