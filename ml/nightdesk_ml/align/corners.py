"""Finds the corners of a page that lies on something."""

from dataclasses import dataclass

import cv2
import numpy as np

from nightdesk_ml.align import quads
from nightdesk_ml.align.edges import fit_edges, search_outward
from nightdesk_ml.align.flat import is_part_of_page
from nightdesk_ml.align.outline import CLEAR, Outline, rough_outline
from nightdesk_ml.align.scaling import halve, shrink, size_of, to_colour
from nightdesk_ml.runtime import Forward

LEAST_PHOTO = 0.6
LEAST_AREA = 0.015
LEAST_CONFIDENCE = 0.45
"""The product of the chance of a photo, the outline's fit to the map, and the edges' support."""
NO_SIDE, WEAK_SIDE, FIRM_SIDE = 0.4, 0.6, 0.8
"""Shares of a side's length along which an edge shows."""
MARGIN = 0.16
CLOSER_REACH = 0.015
INSET = 0.0008
"""Of the long side, about a pixel: the blurred edge, in which the desk would show."""


@dataclass(frozen=True)
class Fit:
    """A quad in pixels, the share of each side that lies on an edge, and its rough outline."""

    quad: np.ndarray
    support: np.ndarray
    rough: Outline


@dataclass(frozen=True)
class CornerFinder:
    """A corner network, and the side of the square that it looks at."""

    forward: Forward
    side: int

    def find(self, pixels: np.ndarray) -> np.ndarray | None:
        """The page's quad in `pixels`, or None where cropping would not be safe."""
        rough = self.look(shrink(pixels, (self.side, self.side)))
        if rough is None or rough.photo < LEAST_PHOTO or quads.area(rough.quad) < LEAST_AREA:
            return None
        fit = Fit(*fit_edges(pixels, rough.quad * size_of(pixels)), rough)
        if fit.support.min() < WEAK_SIDE or rough.agreement < CLEAR:
            fit = self._look_closer(pixels, fit)
        if fit.support.min() < NO_SIDE:
            fit = _widen(pixels, fit)
        confidence = rough.photo * fit.rough.agreement * fit.support.mean()
        if confidence < LEAST_CONFIDENCE or not quads.is_plausible(fit.quad):
            return None
        if is_part_of_page(pixels, fit.quad):
            return None
        return quads.clockwise(quads.inset(fit.quad, INSET * max(size_of(pixels))))

    def look(self, square: np.ndarray) -> Outline | None:
        return rough_outline(self.forward(to_colour(square)[None]))

    def _look_closer(self, pixels: np.ndarray, first: Fit) -> Fit:
        """Show the network the page large and from straight above, and keep the better fit."""
        view = quads.rectangle(1, 1) * (1 - 2 * MARGIN) + MARGIN
        large = 2 * self.side
        matrix = quads.homography(first.quad, view * large)
        seen = cv2.warpPerspective(pixels, matrix, (large, large), borderMode=cv2.BORDER_REPLICATE)
        rough = self.look(halve(seen))
        if rough is None:
            return first
        quad = quads.project(rough.quad, quads.homography(view, first.quad))
        # A much smaller outline is something printed on the page.
        if not quads.is_plausible(quad) or quads.area(quad) < 0.8 * quads.area(first.quad):
            return first
        second = Fit(*fit_edges(pixels, quad, CLOSER_REACH), rough)
        return max(first, second, key=lambda fit: fit.support.mean())


def _widen(pixels: np.ndarray, first: Fit) -> Fit:
    """A side that lies on no edge may cut through the page. Take a firm edge beyond it, if any."""
    side = int(first.support.argmin())
    quad = search_outward(pixels, first.quad, side)
    if not quads.is_plausible(quad):
        return first
    wider = Fit(*fit_edges(pixels, quad), first.rough)
    kept = np.all(wider.support >= np.minimum(first.support, WEAK_SIDE))
    return wider if kept and wider.support[side] >= FIRM_SIDE else first
