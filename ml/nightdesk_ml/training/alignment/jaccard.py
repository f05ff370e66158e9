"""SmartDoc 2015's measure of an outline."""

from collections.abc import Sequence

import numpy as np
from shapely import Polygon

from nightdesk_ml.align import quads


def jaccard(found: np.ndarray | None, true: np.ndarray) -> float:
    """Intersection over union, in the plane where the true outline is a rectangle. A miss is 0.

    Stretching that plane changes no ratio of areas, so the rectangle's shape doesn't matter.
    """
    if found is None:
        return 0.0
    page = quads.rectangle(1, 1)
    matrix = quads.homography(true, page)
    depths = np.vstack([found, true]) @ matrix[2, :2] + matrix[2, 2]
    outline = Polygon(quads.project(found, matrix))
    if depths.min() * depths.max() <= 0 or not outline.is_valid:
        return 0.0
    shared = outline.intersection(Polygon(page)).area
    return shared / (outline.area + 1 - shared)


def mean_by_group(groups: Sequence[str], scores: Sequence[float]) -> dict[str, float]:
    names, values = np.array(groups), np.array(scores)
    return {group: float(values[names == group].mean()) for group in sorted(set(groups))}
