"""The same page as another scanner, on another day, would give it."""

from random import Random

import cv2
import numpy as np

from nightdesk_ml import generate
from nightdesk_ml.align.scaling import size_of, to_grey
from nightdesk_ml.records import Pixels


def rescan(pixels: Pixels, random: Random) -> Pixels:
    """Shifted by up to 2.5%, tilted by up to 2 degrees, blurred, exposed anew and recompressed."""
    uniform, (width, height) = random.uniform, size_of(pixels)
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), uniform(-2, 2), uniform(0.98, 1.02))
    matrix[:, 2] += np.array([width * uniform(-0.025, 0.025), height * uniform(-0.025, 0.025)])
    paper = np.median(pixels[::16, ::16], axis=(0, 1)).reshape(-1).tolist()
    page = cv2.warpAffine(pixels, matrix, (width, height), borderValue=paper)
    page = cv2.GaussianBlur(page, (0, 0), max(width, height) / 1000 * uniform(0.3, 1.1))
    curve = np.linspace(0, 1, 256) ** uniform(0.8, 1.35)
    black, white = uniform(-20, 20), uniform(238, 270)
    page = cv2.LUT(page, (black + (white - black) * curve).clip(0, 255).astype(np.uint8))
    _, encoded = cv2.imencode(".jpg", page, [cv2.IMWRITE_JPEG_QUALITY, random.randint(35, 85)])
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED), np.uint8)


def generated(category: str, seed: int) -> Pixels:
    """A generated page: in colour or grey, and as made or as scanned."""
    random = Random(f"view {category} {seed}")
    # The first seeds are left to the sample scans.
    page = np.asarray(generate.page(category, 1_000_000 + seed))
    page = to_grey(page) if random.random() < 0.45 else page
    return rescan(page, random) if random.random() < 0.45 else page
