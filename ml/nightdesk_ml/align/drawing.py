"""Draws the aligned page from the original and its geometry."""

import cv2
import numpy as np

from nightdesk_ml.align import quads
from nightdesk_ml.align.scaling import Size, scaled, shrink, size_of
from nightdesk_ml.records import Geometry, Pixels

QUARTER_TURNS = {
    90: cv2.ROTATE_90_CLOCKWISE,
    180: cv2.ROTATE_180,
    270: cv2.ROTATE_90_COUNTERCLOCKWISE,
}


def straighten(pixels: Pixels, geometry: Geometry, max_side: int | None = None) -> Pixels:
    """The aligned page, from `pixels` at any scale of `geometry.size`. It is never enlarged.

    Deskewing grows the canvas, so that nothing is cut off, and fills it with the paper's colour.
    """
    page: np.ndarray = pixels
    if geometry.corners or geometry.skew:
        page = _warp(pixels, geometry, max_side)
    elif max_side and max(size_of(pixels)) > max_side:
        page = shrink(pixels, scaled(size_of(pixels), max_side / max(size_of(pixels))))
    if geometry.rotation:
        page = cv2.rotate(page, QUARTER_TURNS[geometry.rotation])
    return page


def turned(points: np.ndarray, degrees: float) -> np.ndarray:
    """Points turned clockwise about the origin."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return points @ np.array([[cos, sin], [-sin, cos]])


def _warp(pixels: np.ndarray, geometry: Geometry, max_side: int | None) -> np.ndarray:
    quad = quads.rectangle(*size_of(pixels))
    target = quad
    if geometry.corners:
        quad = np.array(geometry.corners) * np.divide(size_of(pixels), geometry.size)
        target = quads.rectangle(*quads.page_size(quad, size_of(pixels)))
    target = turned(target, geometry.skew)
    target -= target.min(0)
    factor = min(1.0, max_side / target.max()) if max_side else 1.0
    size = scaled(tuple(target.max(0)), factor)
    if factor > 0.8:
        return _resample(pixels, quad, target, size)
    # A warp reads only four pixels for each that it writes, so the reduction is done apart.
    reduced = shrink(pixels, scaled(size_of(pixels), 2 * factor)) if factor < 0.4 else pixels
    quad = quad * np.divide(size_of(reduced), size_of(pixels))
    return shrink(_resample(reduced, quad, target, scaled(size, 2)), size)


def _resample(pixels: np.ndarray, quad: np.ndarray, target: np.ndarray, size: Size) -> np.ndarray:
    matrix = quads.homography(quad - 0.5, target * (size / target.max(0)) - 0.5)
    sample = cv2.warpPerspective(
        pixels,
        quads.homography(quad, quads.rectangle(24, 24)),
        (24, 24),
        flags=cv2.INTER_NEAREST,
        borderMode=cv2.BORDER_REPLICATE,
    )
    paper = np.median(sample.reshape(24 * 24, -1), axis=0)
    return cv2.warpPerspective(pixels, matrix, size, borderValue=paper.tolist())
