"""Moves each side of a rough outline onto the paper's edge, to a fraction of a pixel.

A strip of the image along each side is laid out level. The straight line through it with the most
consistent step in colour is the edge; a gentle curve through the steps near that line then
follows the paper's curl to its corners. Arrays are sides x rows x segments.
"""

from functools import cache

import cv2
import numpy as np

from nightdesk_ml.align import quads
from nightdesk_ml.align.scaling import size_of

HALF = 20
ROWS = np.arange(-HALF, HALF + 1, dtype=np.float32)
"""A strip's rows, counted into the page from the rough line."""
REACH = 0.025
"""How far a strip extends to either side, as a share of the image."""
FAR = 0.08
SEGMENTS = 24
SAMPLES = 6
"""Averaged along each segment, which quiets noise and texture."""
ALONG = (np.arange(SEGMENTS, dtype=np.float32) + 0.5) / SEGMENTS
CURVES = np.stack([1 - ALONG, ALONG, 4 * ALONG * (1 - ALONG)])
"""An edge is a mix of these: its row at the start, its row at the end, and its bow."""
STIFFNESS = np.diag([0.01, 0.01, 0.1])
STEP = np.array([-1, -2, 0, 2, 1]) / 3
FAINTEST = 1.5
"""Grey levels. A smaller step is no sign of an edge."""
LEAST_SUPPORT = 0.3


def fit_edges(
    pixels: np.ndarray, quad: np.ndarray, reach: float | np.ndarray = REACH, bold: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The refined quad, and for each side the share of its length along which an edge shows."""
    edge, inward = quads.sides(quad), quads.inward(quad)
    row = inward * (reach / HALF * np.hypot(*(inward * size_of(pixels)).T))[:, None]
    strength = _strength(pixels, quad, row)
    fit, support = _follow(strength, _best_lines(strength if bold else _unbroken(strength)))
    fit[support < LEAST_SUPPORT] = 0
    refined = quads.meet(quad + fit[:, :1] * row, quad + edge + fit[:, 1:2] * row)
    return (refined if quads.is_plausible(refined) else quad), support


def search_outward(pixels: np.ndarray, quad: np.ndarray, side: int) -> np.ndarray:
    """The quad with that side moved to the boldest edge beyond it, as past a dark letterhead."""
    chosen = np.arange(4) == side
    moved = quads.inset(quad, -FAR * np.hypot(*(quads.inward(quad) * size_of(pixels)).T) * chosen)
    return fit_edges(pixels, moved, np.where(chosen, 1.3 * FAR, REACH), bold=True)[0]


def _strength(pixels: np.ndarray, quad: np.ndarray, row: np.ndarray) -> np.ndarray:
    """How much like the paper's edge the step in colour at each place of the strips is."""
    columns = SEGMENTS * SAMPLES
    along = quads.sides(quad) / columns
    matrices = np.stack([along, row, quad - 0.5 + along / 2 - HALF * row], 2)
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (columns, len(ROWS))
    strips = np.vstack(
        [cv2.warpAffine(pixels, m, size, None, flags, cv2.BORDER_REPLICATE) for m in matrices]
    ).astype(np.float32)
    means = cv2.resize(strips, (SEGMENTS, len(strips)), interpolation=cv2.INTER_AREA)
    steps = cv2.sepFilter2D(means, -1, np.ones(1), STEP).reshape(4, len(ROWS), SEGMENTS, -1)
    steps[:, :2] = steps[:, -2:] = 0
    mean = np.full(steps.shape[3], 1 / steps.shape[3], np.float32)
    # Paper is more often lighter than what is beside it: its own shadow, if nothing else.
    size = np.sqrt(steps**2 @ mean) * np.where(steps @ mean > 0, np.float32(1), np.float32(0.6))
    # The root lets a faint edge that runs the whole way beat bold print that doesn't.
    return np.sqrt(size)


def _unbroken(strength: np.ndarray) -> np.ndarray:
    """Counts all sharp steps nearly alike: the top sheet of a pile has faint but whole edges."""
    around = cv2.blur(strength.reshape(-1, SEGMENTS), (1, 11)).reshape(strength.shape)
    sharp = np.maximum(strength - 0.7 * around, 0)
    return np.minimum(sharp, 1) + 0.03 * sharp


def _best_lines(strength: np.ndarray) -> np.ndarray:
    paths, ends, prior = _lines()
    totals = strength.reshape(4, -1).take(paths, axis=1).sum(1)
    return ends[(totals * prior).argmax(1)]


def _follow(strength: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each side's mix of `CURVES` through the steps near its line, and the share that lie on it."""
    fit = np.column_stack([ends, np.zeros(4)])
    for spread in (4, 3, 2):
        curve = fit @ CURVES
        rows, peak = _peaks_near(strength, curve, spread)
        usual = np.sort(peak)[:, SEGMENTS // 2, None] + 1e-6
        weight = np.minimum(peak / usual, 1) ** 2 / (1 + (2 * (rows - curve) / spread) ** 2)
        weighted = CURVES * weight[:, None]
        pull = weighted @ rows[..., None] + STIFFNESS @ (fit * (1, 1, 0))[..., None]
        fit = np.linalg.solve(weighted @ CURVES.T + STIFFNESS, pull)[..., 0]
    return fit, ((np.abs(rows - fit @ CURVES) < 1.5) & (peak**2 > FAINTEST)).mean(1)


def _peaks_near(
    strength: np.ndarray, curve: np.ndarray, spread: float
) -> tuple[np.ndarray, np.ndarray]:
    """In each segment, the row and height of the strongest step close to `curve`."""
    distance = ROWS[:, None] - curve[:, None].astype(np.float32)
    at = (strength * np.exp(distance**2 / (-8 * spread**2))).argmax(1).clip(1, 2 * HALF - 1)
    around = np.take_along_axis(strength, at[:, None] + np.arange(-1, 2)[:, None], 1)
    before, peak, after = around.swapaxes(0, 1)
    shift = (after - before) / np.maximum(2 * (2 * peak - before - after), 1e-6)
    return ROWS[at] + shift.clip(-0.5, 0.5), peak


@cache
def _lines() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Straight lines through a strip: their cells, their rows at both ends, their likelihood."""
    ends = np.stack(np.meshgrid(ROWS[2:-2], ROWS[2:-2]), -1).reshape(-1, 2)
    ends = ends[ends.sum(1) % 2 == 0]
    rows = (ends @ CURVES[:2]).round().astype(int) + HALF
    prior = np.exp(-((ends / (0.7 * HALF)) ** 2).mean(1) / 2)
    return (rows * SEGMENTS + np.arange(SEGMENTS)).T.copy(), ends, prior
