"""Quick changes of an image's size and channels."""

import cv2
import numpy as np

Size = tuple[int, int]
"""Width and height."""


def size_of(pixels: np.ndarray) -> Size:
    return pixels.shape[1], pixels.shape[0]


def to_grey(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def to_colour(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)


def scaled(size: Size, factor: float) -> Size:
    return max(1, round(size[0] * factor)), max(1, round(size[1] * factor))


def halve(pixels: np.ndarray) -> np.ndarray:
    """Average blocks of 2 x 2, which OpenCV does far faster than any other ratio."""
    height, width = pixels.shape[:2]
    if min(height, width) < 2:
        return cv2.resize(pixels, scaled((width, height), 0.5), interpolation=cv2.INTER_AREA)
    even = pixels[: height & ~1, : width & ~1]
    return cv2.resize(even, (width // 2, height // 2), interpolation=cv2.INTER_AREA)


def shrink(pixels: np.ndarray, size: Size) -> np.ndarray:
    """Resize with little aliasing: by halves, around one linear step."""
    while pixels.shape[1] >= 4 * size[0] and pixels.shape[0] >= 4 * size[1]:
        pixels = halve(pixels)
    ratio = max(pixels.shape[1] / size[0], pixels.shape[0] / size[1])
    halvings = max(1, int(np.ceil(np.log2(ratio / 2.2)))) if ratio > 1.4 else 0
    start = size[0] << halvings, size[1] << halvings
    if start != size_of(pixels):
        pixels = cv2.resize(pixels, start)
    for _ in range(halvings):
        pixels = halve(pixels)
    return pixels


def fit_within(pixels: np.ndarray, side: int) -> np.ndarray:
    """Shrink to a long side of at most `side`."""
    return shrink(pixels, scaled(size_of(pixels), min(1.0, side / max(size_of(pixels)))))
