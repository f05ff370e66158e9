"""Finds the corners of a page that lies on something."""

from dataclasses import dataclass

import numpy as np

from nightdesk_ml.align import quads
from nightdesk_ml.align.edges import fit_edges
from nightdesk_ml.align.flat import is_part_of_page
from nightdesk_ml.align.outline import Outline, rough_outline
from nightdesk_ml.align.scaling import shrink, size_of, to_colour
from nightdesk_ml.runtime import Forward

LEAST_PHOTO = 0.5
LEAST_AGREEMENT = 0.7
LEAST_AREA = 0.015


@dataclass(frozen=True)
class CornerFinder:
    """A corner network, and the side of the square that it looks at."""

    forward: Forward
    side: int

    def find(self, pixels: np.ndarray) -> np.ndarray | None:
        """The page's quad in `pixels`, or None where cropping would not be safe."""
        small = to_colour(shrink(pixels, (self.side, self.side)))
        outline = self.look(small)
        if outline is None or outline.photo < LEAST_PHOTO or outline.agreement < LEAST_AGREEMENT:
            return None
        quad = outline.quad * size_of(pixels)
        if quads.area(outline.quad) < LEAST_AREA or not quads.is_plausible(quad):
            return None
        quad, _ = fit_edges(pixels, quad)
        return None if is_part_of_page(pixels, quad) else quads.clockwise(quad)

    def look(self, small: np.ndarray) -> Outline | None:
        return rough_outline(self.forward(small[None]))
