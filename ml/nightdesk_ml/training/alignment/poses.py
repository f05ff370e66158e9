"""Where a sheet lies in a synthetic photo."""

import cv2
import numpy as np
from numpy.random import Generator

from nightdesk_ml.align import quads
from nightdesk_ml.align.drawing import turned

FRAMES = [(3, 4), (3, 4), (3, 4), (9, 16), (9, 16), (4, 3), (4, 3), (16, 9), (1, 1), (9, 20)]
POSE_FRAME = np.array([1920, 1080])


def random_pose(rng: Generator, real: list[np.ndarray]) -> np.ndarray:
    """A quad in fractions of the frame. Its first side is the sheet's top."""
    if rng.random() < 0.08:
        margins = rng.uniform(0.002, rng.choice([0.025, 0.07]), (4, 2))
        return np.abs(quads.rectangle(1, 1) - margins)
    if real and rng.random() < 0.22:
        quad = real[rng.integers(len(real))] / POSE_FRAME
        centre = quad.mean(0)
        return (quad - centre) * rng.uniform(0.8, 1.15) + centre + rng.normal(0, (0.07, 0.02))
    frame = np.array(FRAMES[rng.integers(len(FRAMES))])
    while not quads.is_plausible(seen := _seen_by_camera(rng, wide=frame[0] > frame[1])):
        pass
    quad = (seen - seen.min(0)) / frame
    overflows = rng.random() < 0.13
    fill = rng.uniform(0.98, 1.15) if overflows else 0.99 - 0.65 * rng.random() ** 1.7
    quad *= fill / quad.max()
    return quad + (1 - quad.max(0)) * rng.beta(2.5, 2.5, 2)


def _seen_by_camera(rng: Generator, wide: bool) -> np.ndarray:
    shape = rng.random()
    if shape < 0.15:
        ratio = rng.uniform(0.18, 0.6)
    elif shape < (0.55 if wide else 0.8):
        ratio = rng.uniform(0.66, 0.8)
    else:
        ratio = rng.uniform(1.2, 1.7) if rng.random() < 0.75 else rng.uniform(0.8, 2.4)
    sheet = (quads.rectangle(ratio, 1) - (ratio / 2, 0.5)) / max(ratio, 1)
    if rng.random() < 0.06:
        return turned(sheet, rng.normal(0, 0.4))
    roll = rng.uniform(-180, 180) if rng.random() < 0.25 else rng.normal(0, rng.choice([2, 6, 14]))
    tilt = rng.normal((-0.1, 0, 0), (0.25, 0.13, 0)) * rng.choice([0.3, 1.0, 1.5])
    in_space = turned(sheet, roll) @ cv2.Rodrigues(tilt)[0][:, :2].T
    return in_space[:, :2] / (in_space[:, 2:] + rng.uniform(1.0, 2.0))
