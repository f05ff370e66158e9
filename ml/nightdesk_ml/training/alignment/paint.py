"""The brushes of the synthesiser. Images are RGB bytes, and a brush may change its input."""

import cv2
import numpy as np
from numpy.random import Generator

from nightdesk_ml.align import quads
from nightdesk_ml.align.scaling import size_of

FINE = 4
"""Bits of sub-pixel precision with which shapes are drawn."""


def pick(rng: Generator, images: list[np.ndarray]) -> np.ndarray:
    return images[rng.integers(len(images))]


def any_colour(rng: Generator) -> list[float]:
    return np.clip(rng.uniform(0, 255) + rng.normal(0, rng.choice([6, 60]), 3), 0, 255).tolist()


def tint(image: np.ndarray, gain: np.ndarray, lift: np.ndarray | float = 0.0) -> np.ndarray:
    return cv2.transform(image, np.column_stack([np.diag(gain), np.broadcast_to(lift, 3)]))


def cutting(rng: Generator, image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A random part of `image`, at any angle."""
    width, height = size_of(image)
    angle = rng.uniform(0, 360) if rng.random() < 0.5 else 90 * rng.integers(4)
    centre = rng.uniform(0.4, 0.6, 2) * (width, height)
    zoom = max(size) / min(width, height) * rng.uniform(0.9, 1.7)
    matrix: np.ndarray = cv2.getRotationMatrix2D(centre.tolist(), float(angle), zoom)
    matrix[:, 2] += np.divide(size, 2) - centre
    return cv2.warpAffine(image, matrix, size, borderMode=cv2.BORDER_REFLECT)


def fill(image: np.ndarray, outline: np.ndarray, colour: list[float]) -> np.ndarray:
    points = ((outline - 0.5) * 2**FINE).round().astype(np.int32)
    return cv2.fillPoly(image, [points], colour, cv2.LINE_AA, FINE)


def stencil(outline: np.ndarray, side: int) -> np.ndarray:
    """255 inside the outline. Drawn large, since OpenCV's smooth edges fatten a shape."""
    points = ((outline * 2 - 0.5) * 2**FINE).round().astype(np.int32)
    large = cv2.fillPoly(np.zeros((2 * side, 2 * side), np.uint8), [points], [255], shift=FINE)
    return cv2.resize(large, (side, side), interpolation=cv2.INTER_AREA)


def blend(under: np.ndarray, over: np.ndarray, mask: np.ndarray) -> np.ndarray:
    alpha = cv2.cvtColor(mask, cv2.COLOR_GRAY2RGB)
    return cv2.add(multiply(over, alpha), multiply(under, cv2.bitwise_not(alpha)))


def multiply(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return cv2.multiply(first, second, scale=1 / 255)


def shade(image: np.ndarray, mask: np.ndarray, depth: float) -> np.ndarray:
    """Darken by up to `depth`, 0 to 1, where the mask is set."""
    light = cv2.bitwise_not(cv2.convertScaleAbs(mask, alpha=depth))
    return multiply(image, cv2.cvtColor(light, cv2.COLOR_GRAY2RGB))


def drop_shadow(rng: Generator, image: np.ndarray, mask: np.ndarray, thin: bool) -> np.ndarray:
    """The shadow of the sheet that is about to be laid at `mask`."""
    softness = int(rng.choice([3, 3, 5]) if thin else rng.integers(2, 7))
    shift = np.column_stack([np.eye(2), rng.normal(0, 0.5 if thin else 1.2, 2)])
    shadow = cv2.warpAffine(cv2.blur(mask, (softness, softness)), shift, size_of(mask))
    return shade(image, shadow, rng.uniform(0.05, 0.35 if thin else 0.5))


def clouds(rng: Generator, size: tuple[int, int], cells: int) -> np.ndarray:
    """A smooth random mask."""
    coarse = rng.integers(0, 256, (cells, cells), np.uint8)
    return cv2.resize(cv2.resize(coarse, (24, 24), interpolation=cv2.INTER_CUBIC), size)


def spread_over(sheet: np.ndarray, quad: np.ndarray, side: int) -> np.ndarray:
    """The sheet warped onto `quad`, its edge colours running on beyond it."""
    matrix = quads.homography(quads.rectangle(*size_of(sheet)), quad)
    return cv2.warpPerspective(sheet, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE)


def stroke(
    image: np.ndarray, start: np.ndarray, end: np.ndarray, colour: list[float], width: int
) -> None:
    cv2.line(
        image, start.astype(int).tolist(), end.astype(int).tolist(), colour, width, cv2.LINE_AA
    )


def photograph(rng: Generator, image: np.ndarray) -> np.ndarray:
    """Add what light and a camera do: shadows, glare, colour cast, blur and noise."""
    side = len(image)
    image = shade(
        image, clouds(rng, (side, side), int(rng.integers(2, 5))), rng.uniform(0.03, 0.45)
    )
    if rng.random() < 0.3:
        corners = rng.uniform(0, side, 2) + rng.normal(0, side / 3, (4, 2))
        shadow = fill(np.zeros((side, side), np.uint8), quads.clockwise(corners), [255])
        softness = int(rng.integers(2, 30))
        image = shade(image, cv2.blur(shadow, (softness, softness)), rng.uniform(0.1, 0.6))
    if rng.random() < 0.15:
        glare = cv2.subtract(clouds(rng, (side, side), 5), np.full((side, side), 170, np.uint8))
        image = cv2.scaleAdd(cv2.cvtColor(glare, cv2.COLOR_GRAY2RGB), rng.uniform(0.4, 1.6), image)
    exposure = rng.uniform(0.4, 0.8) if rng.random() < 0.15 else rng.uniform(0.85, 1.25)
    image = tint(image, exposure * rng.normal(1, 0.045, 3), rng.uniform(-15, 15))
    if rng.random() < 0.35:
        image = cv2.GaussianBlur(image, (5, 5), rng.uniform(0.3, 1.0), sigmaY=rng.uniform(0.3, 1.0))
    if rng.random() < 0.4:
        noise = np.frombuffer(rng.bytes(image.size), np.uint8).reshape(image.shape)
        amount = rng.uniform(0.005, 0.04)
        image = cv2.addWeighted(image, 1, noise, amount, -128 * amount)
    if rng.random() < 0.06:
        image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return image
