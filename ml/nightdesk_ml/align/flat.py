"""Tells a page that fills its image from a page that lies on something."""

import numpy as np

WHITE = 247
"""Scanners and software clip paper to white. A camera hardly ever does that to a desk."""


def has_white_margin(grey: np.ndarray, share: float = 0.5) -> bool:
    """Whether that share of the image's rim is pure white, which spares it the corner network."""
    step = max(1, max(grey.shape) // 200)
    down, across = (np.array([0.01, 0.03, 0.97, 0.99])[:, None] * grey.shape).astype(int).T
    rim = np.concatenate([grey[down, ::step].ravel(), grey[::step, across].ravel()])
    return bool((rim >= WHITE).mean() >= share)


def is_part_of_page(pixels: np.ndarray, quad: np.ndarray) -> bool:
    return False
