"""Moves each side of a rough outline onto the paper's edge, to a fraction of a pixel.

A strip of the image along the side is laid out level. The straight line through it with the most
consistent step in colour is the edge; a gentle curve through the steps near that line then
follows the paper's curl to its corners.
"""

from functools import cache

import cv2
import numpy as np

from nightdesk_ml.align import quads
from nightdesk_ml.align.scaling import size_of

REACH = 20
"""Rows of a strip to either side of the rough line."""
REACH_OF_IMAGE = 0.02
"""The same as a share of the image's extent across that line, to which the network errs."""
SEGMENTS = 24
SAMPLES = 6
"""Averaged along each segment, which quiets noise and texture."""
ALONG = (np.arange(SEGMENTS) + 0.5) / SEGMENTS
ROWS = np.arange(-REACH, REACH + 1)


def fit_edges(pixels: np.ndarray, quad: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The refined quad, and for each side the share of its length along which an edge shows."""
    edge = quads.sides(quad)
    inward = edge[:, ::-1] * (-1, 1) / quads.lengths(quad)[:, None]
    row = inward * (REACH_OF_IMAGE * np.hypot(*(inward * size_of(pixels)).T) / REACH)[:, None]
    fits = np.array([_fit_side(steps) for steps in _steps(pixels, quad, row)])
    refined = quads.meet(quad + fits[:, :1] * row, quad + edge + fits[:, 1:2] * row)
    return (refined if quads.is_plausible(refined) else quad), fits[:, 2]


def _steps(pixels: np.ndarray, quad: np.ndarray, row: np.ndarray) -> list[np.ndarray]:
    """For each side, rows x segments x channels: the change in colour going into the page."""
    columns, strips = SEGMENTS * SAMPLES, []
    for start, edge, down in zip(quad, quads.sides(quad), row, strict=True):
        along = edge / columns
        matrix = np.column_stack([along, down, start - 0.5 + along / 2 - REACH * down])
        strip = cv2.warpAffine(
            pixels,
            matrix,
            (columns, len(ROWS)),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        means = cv2.resize(
            strip.astype(np.float32), (SEGMENTS, len(ROWS)), interpolation=cv2.INTER_AREA
        )
        change = cv2.sepFilter2D(means, -1, np.ones(1), np.array([-1, -2, 0, 2, 1]) / 3)
        x, y = (start + ALONG[:, None] * edge + ROWS[:, None, None] * down).transpose(2, 0, 1)
        seen = (x > 0) & (y > 0) & (x < pixels.shape[1]) & (y < pixels.shape[0])
        strips.append(change.reshape(len(ROWS), SEGMENTS, -1) * seen[..., None])
    return strips


def _fit_side(steps: np.ndarray) -> tuple[float, float, float]:
    """The edge's row at the side's start and at its end, and the share of segments that show it."""
    size = np.sqrt(np.einsum("rsc,rsc->rs", steps, steps) / steps.shape[2])
    # Paper is more often lighter than what is beside it: its own shadow, if nothing else.
    size *= np.where(steps.sum(2) > 0, 1.0, DARKER)
    strength = size**POWER
    paths, ends, prior = _lines()
    best = (strength.ravel()[paths].sum(1) * prior).argmax()
    curve = ends[best, 0] + (ends[best, 1] - ends[best, 0]) * ALONG
    basis = np.stack([1 - ALONG, ALONG, 4 * ALONG * (1 - ALONG)], 1)
    fit = np.array([*ends[best], 0.0])
    for spread in SPREADS:
        rows, peak = _peaks_near(strength, curve, spread)
        weight = np.minimum(peak / (np.median(peak) + 1e-6), 1) ** 2 / (
            1 + ((rows - curve) / spread * 2) ** 2
        )
        weighted = basis.T * weight
        stiffness = np.diag([0.01, 0.01, STIFF])
        fit = np.linalg.solve(
            weighted @ basis + stiffness, weighted @ rows + stiffness @ (fit * (1, 1, 0))
        )
        curve = basis @ fit
    support = float(np.mean((np.abs(rows - curve) < 1.5) & (peak > FAINTEST**POWER)))
    if support < LEAST_SUPPORT:
        return 0.0, 0.0, support
    return fit[0] + BULGE * fit[2], fit[1] + BULGE * fit[2], support


DARKER, POWER, SPREADS, STIFF, FAINTEST, LEAST_SUPPORT, BULGE, DOUBT = (
    0.6,
    0.5,
    (4, 3, 2),
    0.1,
    1.5,
    0.3,
    0.0,
    16,
)


def _peaks_near(
    strength: np.ndarray, curve: np.ndarray, spread: float
) -> tuple[np.ndarray, np.ndarray]:
    """In each segment, the row and height of the strongest step close to `curve`."""
    near = strength * np.exp(-(((ROWS[:, None] - curve) / spread) ** 2) / 8)
    at, segment = near[1:-1].argmax(0) + 1, np.arange(SEGMENTS)
    before, peak, after = (
        strength[at - 1, segment],
        strength[at, segment],
        strength[at + 1, segment],
    )
    shift = (after - before) / np.maximum(2 * (2 * peak - before - after), 1e-6)
    return ROWS[at] + shift.clip(-0.5, 0.5), peak


@cache
def _lines() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Straight lines through a strip: their cells, their rows at both ends, their likelihood."""
    ends = np.stack(np.meshgrid(ROWS[2:-2], ROWS[2:-2]), -1).reshape(-1, 2)
    ends = ends[ends.sum(1) % 2 == 0]
    rows = (ends[:, :1] + (ends[:, 1:] - ends[:, :1]) * ALONG).round().astype(int) + REACH
    prior = np.exp(-(ends**2).mean(1) / (2 * DOUBT**2))
    return rows * SEGMENTS + np.arange(SEGMENTS), ends, prior
