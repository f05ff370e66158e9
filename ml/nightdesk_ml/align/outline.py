"""Reads a rough outline from a corner network's answer."""

from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from nightdesk_ml.align import quads

STRIDE = 4
"""Input pixels to a cell of the heatmaps."""
FAINTEST_PEAK = 0.12
MOST_PEAKS = 5
CLEAR = 0.95
"""The agreement at which the four hottest corners are taken with no other offer."""


@dataclass(frozen=True)
class Outline:
    """A quad in fractions of the image."""

    quad: np.ndarray
    photo: float
    """The chance that the image shows a page lying on something."""
    agreement: float
    """How well the quad fits the network's map of the page, up to 1."""


def rough_outline(answer: list[np.ndarray]) -> Outline | None:
    """From the outputs for one image, of either kind of network.

    Heatmaps offer the quad around the page's map, which needs no corner to be visible, and
    those through the corners' peaks, which ignore a pile or a neighbour that the map took in.
    """
    found, photo = answer[0][0], float(_chance(answer[1][0]))
    if found.shape == (4, 2):
        quad = quads.clockwise(found)
        return Outline(quad, photo, 1.0) if quads.is_plausible(quad) else None
    page, heat = _chance(found)
    peaks = _peaks(heat)
    offers = [quads.clockwise(np.array(four)) for four in combinations(peaks, 4)]
    if offers and quads.is_plausible(offers[0]) and (fit := _agreement(offers[0], page)) > CLEAR:
        return Outline(offers[0] / len(page), photo, fit)
    offers = [quad for quad in offers + _around_page(found[0]) if quads.is_plausible(quad)]
    if not offers:
        return None
    agreement = np.array([_agreement(quad, page) for quad in offers])
    warmth = np.array([_warmth(quad, heat) for quad in offers])
    best = int((agreement + 0.05 * warmth).argmax())
    return Outline(offers[best] / len(page), photo, float(agreement[best]))


def _chance(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _peaks(heat: np.ndarray) -> list[np.ndarray]:
    """The hottest spots as (x, y), each the centre of mass of its neighbourhood."""
    rows, columns = np.nonzero((heat == cv2.dilate(heat, np.ones((5, 5)))) & (heat > FAINTEST_PEAK))
    padded, offsets, peaks = np.pad(heat, 2) ** 2, np.arange(-2, 3), []
    for i in np.argsort(-heat[rows, columns])[:MOST_PEAKS]:
        near = padded[rows[i] : rows[i] + 5, columns[i] : columns[i] + 5]
        shift = np.array([near.sum(0) @ offsets, near.sum(1) @ offsets]) / near.sum()
        peaks.append(np.array([columns[i], rows[i]]) + 0.5 + shift)
    return peaks


def _around_page(logits: np.ndarray) -> list[np.ndarray]:
    """The quad whose sides best fit the rim of the map's largest region, if there is one."""
    inside = (cv2.resize(logits, None, fx=STRIDE, fy=STRIDE) > 0).view(np.uint8)
    contours, _ = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not contours:
        return []
    rim = max(contours, key=cv2.contourArea).reshape(-1, 2).astype(np.float32)
    hull = cv2.convexHull(rim)
    if len(hull) < 4:
        return []
    quad = quads.clockwise(cv2.approxPolyN(hull, 4).reshape(-1, 2))
    heading = quads.sides(quad) / (quads.lengths(quad)[:, None] + 1e-9)
    nearest = np.abs(quads.cross(heading, rim[:, None] - quad)).argmin(1)
    in_frame = ((rim > 0) & (rim < len(inside) - 1)).all(1)
    starts = quad.copy()
    for side in range(4):
        points = rim[(nearest == side) & in_frame]
        if len(points) > max(8, 0.25 * (nearest == side).sum()):
            line = cv2.fitLine(points, cv2.DIST_HUBER, 0.7, 0.01, 0.01).ravel()
            heading[side], starts[side] = line[:2] * np.sign(line[:2] @ heading[side]), line[2:]
    # The rim's pixels lie half a pixel inside the page.
    starts += 0.5 + 0.5 * heading[:, ::-1] * (1, -1)
    return [quads.clockwise(quads.meet(starts, starts + heading)) / STRIDE]


def _agreement(quad: np.ndarray, page: np.ndarray) -> float:
    centres = np.arange(len(page), dtype=np.float32) + 0.5
    heading = (quads.sides(quad) / quads.lengths(quad)[:, None]).astype(np.float32)
    x, y = (centres - quad.T[..., None]).astype(np.float32)
    depth = (heading[:, :1] * y)[:, :, None] - (heading[:, 1:] * x)[:, None, :]
    inside = np.clip(depth.min(0) + 0.5, 0, 1)
    return float(np.minimum(inside, page).sum() / np.maximum(inside, page).sum())


def _warmth(quad: np.ndarray, heat: np.ndarray) -> float:
    x, y = quad.astype(int).clip(0, len(heat) - 1).T
    return float(heat[y, x].mean())
