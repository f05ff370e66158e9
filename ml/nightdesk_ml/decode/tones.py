"""Brings every depth and colour model to 8-bit grey or RGB, on white paper."""

import cv2
import numpy as np
from PIL import Image

from nightdesk_ml.records import Pixels


def from_pillow(image: Image.Image) -> Pixels:
    """The pixels of an image of any mode."""
    if image.mode == "1":
        # Pillow holds a byte for each bit already, so this is a copy and no conversion.
        grey = np.frombuffer(image.tobytes("raw", "L"), np.uint8)
        return grey.reshape(image.height, image.width)
    if image.mode[0] in "IF":
        return to_eight_bits(np.asarray(image))
    mode = "L" if _is_grey(image) else "RGB"
    if image.has_transparency_data:
        layers = image.convert(mode + "A")
        image = Image.new(mode, image.size, "white")
        image.paste(layers, mask=layers)
    return np.asarray(image if image.mode == mode else image.convert(mode))


def to_eight_bits(samples: np.ndarray) -> Pixels:
    """Deep samples as their 8-bit twin would show them.

    Scanners put 10, 12 or 14 bits into 16, or use only a narrow band of them.
    """
    if samples.dtype.kind == "f" or samples.itemsize > 2:
        samples = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0)
    samples = samples.astype(samples.dtype.newbyteorder("="), copy=False)
    black, white = _levels(samples)
    gain = 255 / (white - black) if white > black else 0.0
    return np.asarray(cv2.convertScaleAbs(samples, alpha=gain, beta=-black * gain))


def _levels(samples: np.ndarray) -> tuple[float, float]:
    """The values that stand for black and for white."""
    low, high = float(samples.min()), float(samples.max())
    top = next((2**bits - 1 for bits in (1, 8, 10, 12, 14, 16) if high < 2**bits), high)
    if low >= 0 and 0.7 * top <= high <= top and high - low >= top / 8:
        return 0, top
    rows = samples[:: max(1, len(samples) // 64)].astype(np.float32)
    noise = float(np.abs(np.diff(rows, axis=1)).mean()) if rows.shape[1] > 1 else 0.0
    # Stretching the grain of an empty sheet would make a picture of it.
    return (low, high) if high - low > 15 * noise else (min(low, 0), high)


def _is_grey(image: Image.Image) -> bool:
    if image.mode in ("P", "PA"):
        colours = image.getpalette("RGB") or []
        return colours[0::3] == colours[1::3] == colours[2::3]
    return image.mode in ("L", "LA", "La")
