"""The geometry of a page's outline.

A quad is a 4 x 2 array of (x, y), clockwise. (0, 0) is the outer corner of the first pixel, so
a quad is rescaled by multiplying it.
"""

import cv2
import numpy as np

from nightdesk_ml.align.scaling import Size
from nightdesk_ml.records import Point

NEXT = [1, 2, 3, 0]
PREVIOUS = [3, 0, 1, 2]
PHONE_FOCAL = 0.7
"""A phone camera's usual focal length, in image diagonals."""


def rectangle(width: float, height: float) -> np.ndarray:
    return np.array([[0, 0], [width, 0], [width, height], [0, height]], float)


def sides(quad: np.ndarray) -> np.ndarray:
    """The vector from each corner to the next."""
    return quad[NEXT] - quad


def lengths(quad: np.ndarray) -> np.ndarray:
    return np.hypot(*sides(quad).T)


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def area(quad: np.ndarray) -> float:
    return float(cross(quad, quad[NEXT]).sum()) / 2


def clockwise(points: np.ndarray) -> np.ndarray:
    """Four points as a quad that starts at its top left: the order that turns it least."""
    x, y = (points - points.mean(0)).T
    quad = points[np.argsort(np.arctan2(y, x))].astype(float)
    heading = sides(quad) / (lengths(quad)[:, None] + 1e-9)
    rightward = heading[:, 0] - heading[[2, 3, 0, 1], 0]
    return np.roll(quad, -int(rightward.argmax()), axis=0)


def is_plausible(quad: np.ndarray) -> bool:
    """Convex, with every angle between 35 and 145 degrees, as a photographed sheet is."""
    edge, length = sides(quad), lengths(quad)
    return bool(np.all(cross(edge, edge[NEXT]) > 0.57 * length * length[NEXT]))


def meet(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The quad whose side i lies on the line through `starts[i]` and `ends[i]`."""
    heading = ends - starts
    before = heading[PREVIOUS]
    along = cross(starts[PREVIOUS] - starts, before) / (cross(heading, before) + 1e-12)
    return starts + along[:, None] * heading


def inward(quad: np.ndarray) -> np.ndarray:
    """The unit vector from each side into the page."""
    return sides(quad)[:, ::-1] * (-1, 1) / lengths(quad)[:, None]


def inset(quad: np.ndarray, distance: float | np.ndarray) -> np.ndarray:
    """The quad with its sides moved inward, all by one distance or each by its own."""
    shift = inward(quad) * np.reshape(distance, (-1, 1))
    return meet(quad + shift, quad[NEXT] + shift)


def homography(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    return cv2.getPerspectiveTransform(source.astype(np.float32), target.astype(np.float32))


def project(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return cv2.perspectiveTransform(points[None].astype(float), matrix)[0]


def aspect_ratio(quad: np.ndarray, size: Size) -> float:
    """Width over height of the sheet that a camera saw as `quad` in an image of `size`.

    The sheet's sides are at right angles in space for only one focal length. A nearly frontal
    view says little about it, so the estimate leans towards a phone's.
    """
    centred = (quad - np.divide(size, 2)) / np.hypot(*size)
    axes = homography(rectangle(1, 1), centred)[:, :2]
    doubt = np.linspace(-1.2, 1.6, 281)
    focal = PHONE_FOCAL * np.exp(doubt)
    across, down = (axes * np.stack([1 / focal, 1 / focal, np.ones_like(focal)], 1)[..., None]).T
    width, height = np.linalg.norm(across, axis=0), np.linalg.norm(down, axis=0)
    cosine = (across * down).sum(0) / (width * height)
    best = np.argmin((cosine / 0.006) ** 2 + (doubt / 0.3) ** 2)
    return float(width[best] / height[best])


def page_size(quad: np.ndarray, size: Size) -> tuple[float, float]:
    """The flattened page's width and height: its true shape, with as many pixels as `quad`."""
    ratio = aspect_ratio(quad, size)
    height = float(np.sqrt(area(quad) / ratio))
    return height * ratio, height


def as_corners(quad: np.ndarray) -> tuple[Point, Point, Point, Point]:
    first, second, third, fourth = ((x, y) for x, y in quad.round(2).tolist())
    return first, second, third, fourth
