"""A small map of a page's strokes, which both the skew and the turn are read from."""

import cv2
import numpy as np

from nightdesk_ml.align.scaling import scaled, shrink, size_of

SIDE = 512
STROKE = np.ones((7, 7), np.uint8)
GRAIN = 14
"""Grey levels of contrast that paper and compression have without any ink."""


def find_ink(grey: np.ndarray) -> np.ndarray:
    """How much each pixel stands out as a thin stroke, 0 to 255, at a long side of `SIDE`.

    Shading, black borders and solid areas don't count. Light print on a dark page does.
    """
    small = shrink(grey, scaled(size_of(grey), SIDE / max(grey.shape)))
    sample = small[::6, ::6]
    ground = np.median(sample)
    light_print = ground < 128 and sample.mean() > ground
    ink = cv2.morphologyEx(small, cv2.MORPH_TOPHAT if light_print else cv2.MORPH_BLACKHAT, STROKE)
    return cv2.threshold(ink, GRAIN, 0, cv2.THRESH_TOZERO)[1]
