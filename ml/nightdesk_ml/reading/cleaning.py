"""Makes an aligned page what Tesseract reads best: dark print on even white, and not too small."""

import cv2
import numpy as np

from nightdesk_ml.align.scaling import scaled, size_of

_SMALL = 1400
"""Up to this long side, about 120 dpi, a page is read at twice its size."""
_GROUND_SIDE, _GROUND_REACH = 500, 37
"""The ground is the median of a square about 2 cm wide."""
_FAINTEST = 12
"""Grey levels from the ground."""


def clean(grey: np.ndarray) -> np.ndarray:
    """Grain, shadows and tinted boxes go, and light print on a dark ground is turned round."""
    if max(grey.shape) < _SMALL:
        grey = cv2.resize(grey, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    # Sampled and not averaged, or close print would pass for grey paper.
    samples = cv2.resize(grey, scaled(size_of(grey), _GROUND_SIDE / max(grey.shape)))
    ground = cv2.resize(cv2.medianBlur(samples, _GROUND_REACH), size_of(grey))
    ink = cv2.absdiff(grey, ground)
    # On a page with few words, Tesseract would take the paper's grain for print.
    floor = max(_FAINTEST, 3.5 * float(np.median(ink[::7, ::7])))
    ink[cv2.blur(ink, (3, 3)) <= floor] = 0
    return cv2.bitwise_not(cv2.divide(ink, cv2.max(ground, cv2.bitwise_not(ground)), scale=255))


def has_ink(cleaned: np.ndarray) -> bool:
    """Whether there is as much as a letter."""
    return cv2.countNonZero(~cleaned) > 20
