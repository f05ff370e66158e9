"""Puts the steps of alignment in order."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from nightdesk_ml.align import bundle, quads
from nightdesk_ml.align.corners import CornerFinder
from nightdesk_ml.align.drawing import straighten
from nightdesk_ml.align.flat import is_plainly_flat
from nightdesk_ml.align.ink import find_ink
from nightdesk_ml.align.scaling import size_of, to_grey
from nightdesk_ml.align.skew import find_skew
from nightdesk_ml.align.turn import count_votes
from nightdesk_ml.records import Geometry, RawPage
from nightdesk_ml.runtime import Forward

SMALLEST_SIDE = 32


@dataclass(frozen=True)
class Aligner:
    """Finds how to crop, turn and deskew a page, on one thread."""

    corners: CornerFinder
    orientation: Forward

    @classmethod
    def load(cls, folder: Path) -> "Aligner":
        design = bundle.read_design(folder)
        corners = CornerFinder(bundle.corner_forward(folder, design), design.side)
        return cls(corners, bundle.orientation_forward(folder))

    def find(self, page: RawPage) -> Geometry:
        """The geometry, in the coordinates of `page.size`. When unsure, it changes nothing."""
        geometry = Geometry(page.size)
        if min(size_of(page.pixels)) < SMALLEST_SIDE:
            return geometry
        grey = to_grey(page.pixels)
        scanned = is_plainly_flat(grey)
        quad = None if scanned else self.corners.find(page.pixels)
        if quad is not None:
            corners = quads.as_corners(quad * np.divide(page.size, size_of(grey)))
            geometry = replace(geometry, corners=corners)
            grey = straighten(grey, geometry)
        ink = find_ink(grey)
        # A cropped page is squared to its own edges already.
        skew = find_skew(ink) if quad is None else 0.0
        votes = count_votes(grey, ink, skew, self.orientation)
        is_page = votes.saw_print or (scanned and votes.tiles > 0)
        return replace(geometry, rotation=votes.turn, skew=skew if is_page else 0.0)
