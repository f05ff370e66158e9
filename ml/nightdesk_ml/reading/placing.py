"""Carries word boxes from one drawing of a page to another."""

import numpy as np

from nightdesk_ml.align import quads
from nightdesk_ml.align.drawing import turned
from nightdesk_ml.reading.words import Lines, Word
from nightdesk_ml.records import Geometry


def moved(lines: Lines, source: Geometry, target: Geometry) -> Lines:
    """The words on the page as `target` draws it. One that it crops away ends up on the edge."""
    if source == target:
        return lines
    matrix = _to_aligned(target) @ np.linalg.inv(_to_aligned(source))
    return [[_moved(word, matrix) for word in line] for line in lines]


def _moved(word: Word, matrix: np.ndarray) -> Word:
    left, top, right, bottom = word.box
    corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    placed = quads.project(corners, matrix).clip(0, 1)
    return Word(word.text, (*placed.min(0).tolist(), *placed.max(0).tolist()))


def _to_aligned(geometry: Geometry) -> np.ndarray:
    """From fractions of the original to fractions of what `straighten` draws."""
    quad = sheet = quads.rectangle(*geometry.size)
    if geometry.corners:
        quad = np.array(geometry.corners)
        sheet = quads.rectangle(*quads.page_size(quad, geometry.size))
    sheet = turned(sheet, geometry.skew + geometry.rotation)
    return quads.homography(quad / geometry.size, (sheet - sheet.min(0)) / np.ptp(sheet, axis=0))
