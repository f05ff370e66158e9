"""Tells two scans of one sheet from two sheets that look alike, such as filled-in forms.

Vectors cannot: a name and a date are a thousandth of a page. So one picture is laid over the
other, and the worst spot decides, never the average.
"""

import cv2
import numpy as np

from nightdesk_ml.align.scaling import fit_within, size_of, to_grey
from nightdesk_ml.records import Pixels

SIDE = 1200
"""The long side at which a changed figure shows."""
SAME = 0.5
"""The most mismatch between two scans of one sheet."""
_FEWEST_MATCHES, _LEAST_OVERLAP, _MARGIN = 20, 0.7, 0.03
_BLURS = (0.8, 1.1, 1.5, 2.0)
_SPOT, _DUST = 3.0, 6
"""In pixels: the radius of a spot, and the width of a speck."""
_FAINT = 0.25
"""The share of ordinary print's energy at which a spot counts half."""
_MOST_GAIN, _STIFFNESS = 2.0, 4.0


def mismatch(first: Pixels, second: Pixels) -> float:
    """The share, 0 to 1, of the worst spot's ink that the other page does not account for.

    Infinite if the two cannot be laid over each other. Either may be turned, shifted or scaled.
    """
    side = min(SIDE, max(first.shape), max(second.shape))
    ours, theirs = (_ink(fit_within(to_grey(page), side)) for page in (first, second))
    matrix = _register(ours, theirs)
    if matrix is None:
        return np.inf
    covered = cv2.warpPerspective(np.ones_like(theirs), matrix, size_of(ours))
    theirs = cv2.warpPerspective(theirs, matrix, size_of(ours))
    edge = np.ones((2 * round(_MARGIN * side) + 1,) * 2, np.uint8)
    inside = cv2.erode(covered, edge, borderValue=(0,)) > 0
    if inside.mean() < _LEAST_OVERLAP:
        return np.inf
    return _worst_spot(*_equally_sharp(ours, _unbend(ours, theirs)), inside)


def _blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def _ink(grey: np.ndarray) -> np.ndarray:
    """From 0 for paper to 255 for the page's darkest strokes."""
    darkest, paper = np.quantile(grey[::3, ::3], (0.002, 0.9))
    levels = (paper - np.arange(256)) * 255 / max(paper - darkest, 30)
    return cv2.LUT(grey, levels.clip(0, 255).astype(np.uint8))


def _register(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray | None:
    """The homography that lays theirs over ours."""
    if min(*ours.shape, *theirs.shape) < 64:
        return None
    finder = cv2.ORB.create(1500, nlevels=3, edgeThreshold=15, fastThreshold=10)
    found = [finder.detectAndCompute(_blur(each, 1.0), None) for each in (theirs, ours)]
    if min(len(points) for points, _ in found) < _FEWEST_MATCHES:
        return None
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(found[0][1], found[1][1])
    if len(matches) < _FEWEST_MATCHES:
        return None
    pairs = np.array([(found[0][0][m.queryIdx].pt, found[1][0][m.trainIdx].pt) for m in matches])
    matrix, fitting = cv2.findHomography(pairs[:, 0], pairs[:, 1], cv2.USAC_MAGSAC, 3.0)
    return matrix if matrix is not None and fitting.sum() >= _FEWEST_MATCHES else None


def _unbend(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Undo a feeder's slip or the paper's curl, too smoothly to turn one letter into another."""
    coarse = max(1, ours.shape[1] // 8), max(1, ours.shape[0] // 8)

    def around(image: np.ndarray) -> np.ndarray:
        return _blur(cv2.resize(image, coarse, interpolation=cv2.INTER_AREA), _STIFFNESS)

    def edges(ink: np.ndarray, sigma: float) -> np.ndarray:
        smooth = _blur(ink.astype(np.float32), sigma)
        return smooth - cv2.blur(smooth, (round(6 * sigma) | 1,) * 2)

    rows, columns = np.indices(ours.shape, np.float32)
    moved = theirs
    for sigma in (3.0, 2.0, 1.3):  # Steps of Lucas and Kanade's method, each finer than the last.
        first, second = edges(ours, sigma), edges(moved, sigma)
        both, change = first + second, second - first
        across, down = (cv2.Sobel(both, -1, x, 1 - x, scale=1 / 16) for x in (1, 0))
        xx, xy, yy = around(across * across), around(across * down), around(down * down)
        xt, yt = around(across * change), around(down * change)
        damping = 0.03 * (xx + yy) + 0.002 * (xx + yy).mean() + 1e-6
        xx, yy = xx + damping, yy + damping
        determinant = xx * yy - xy * xy
        columns += cv2.resize((xy * yt - yy * xt) / determinant, size_of(ours))
        rows += cv2.resize((xy * xt - xx * yt) / determinant, size_of(ours))
        moved = cv2.remap(theirs, columns, rows, cv2.INTER_LINEAR)
    return moved


def _equally_sharp(ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The strokes of each, with the sharper blurred as much as makes them most alike."""

    def strokes(ink: np.ndarray) -> list[np.ndarray]:
        ground = _blur(ink.astype(np.float32), _SPOT)
        found = [_blur(ink.astype(np.float32), sigma) - ground for sigma in _BLURS]
        return [each / max(float(np.linalg.norm(each)), 1e-6) for each in found]

    first, second = strokes(ours), strokes(theirs)
    pairs = [(first[0], each) for each in second] + [(each, second[0]) for each in first[1:]]
    return max(pairs, key=lambda pair: float(np.vdot(*pair)))


def _clutter(strokes: np.ndarray) -> np.ndarray:
    """Where dust lies and ruled lines run. Hairlines break up differently in each scan."""
    dark = (strokes > 0.5 * strokes.std()).astype(np.uint8)
    across, down = (cv2.morphologyEx(dark, cv2.MORPH_OPEN, np.ones(s)) for s in ((1, 61), (61, 1)))
    _, blots, sizes, _ = cv2.connectedComponentsWithStats(dark)
    dust = (sizes[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(1) <= _DUST)[blots]
    return cv2.dilate(np.any([across, down, dust], 0).astype(np.uint8), np.ones((5, 5))) > 0


def _worst_spot(ours: np.ndarray, theirs: np.ndarray, inside: np.ndarray) -> float:
    """Strokes may come out darker in one scan, so each spot has a gain of its own."""
    writing = ~(_clutter(ours) | _clutter(theirs))
    ours, theirs = ours * writing, theirs * writing
    first, second, shared = (_blur(p, _SPOT)[inside] for p in (ours**2, theirs**2, ours * theirs))
    strong, weak = np.maximum(first, second), np.minimum(first, second)
    gain = (shared / (weak + 1e-20)).clip(0, _MOST_GAIN)
    unexplained = strong - 2 * gain * shared + gain**2 * weak
    ordinary = np.median(strong[strong >= strong.mean()])
    return float((unexplained / (strong + _FAINT * ordinary)).max()) if ordinary else np.inf
