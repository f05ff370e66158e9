"""Measures an aligner: its outlines on photos, and what it does to flat scans."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from nightdesk_ml.align import Aligner
from nightdesk_ml.align.scaling import fit_within, size_of, to_colour
from nightdesk_ml.records import Geometry, RawPage
from nightdesk_ml.training.alignment.jaccard import jaccard
from nightdesk_ml.training.alignment.sources import Photo, read_image

CELL, COLUMNS = 400, 4
TRUE_COLOUR, FOUND_COLOUR = (0, 200, 0), (255, 0, 255)
MOST_SKEW, SKEW_TOLERANCE = 10.0, 0.5


@dataclass(frozen=True)
class Attempt:
    photo: Photo
    found: np.ndarray | None
    score: float


def measure_photo(aligner: Aligner, photo: Photo) -> Attempt:
    corners = aligner.find(read_image(photo.path)).corners
    found = np.array(corners) if corners else None
    return Attempt(photo, found, jaccard(found, photo.quad))


def draw_worst(attempts: Sequence[Attempt], path: Path, count: int = 12) -> None:
    """A contact sheet with the true outlines in green and the found ones in magenta."""
    worst = sorted(attempts, key=lambda attempt: attempt.score)[:count]
    sheet = Image.new("RGB", (COLUMNS * CELL, -(-len(worst) // COLUMNS) * CELL), "dimgray")
    for i, attempt in enumerate(worst):
        sheet.paste(Image.fromarray(_cell(attempt)), (i % COLUMNS * CELL, i // COLUMNS * CELL))
    sheet.save(path, "PNG")


def check_scan(aligner: Aligner, path: Path, upright: bool, seed: int) -> dict[str, float]:
    """The share of trials that a flat scan passes, by name.

    One that is known to be `upright` is also tried at each quarter turn, and at a random skew.
    """
    page = read_image(path)
    plain = aligner.find(page)
    passed = {"not cropped": float(plain.corners is None)}
    if not upright:
        return passed
    turned = {turn: _find(aligner, np.rot90(page.pixels, turn // 90)) for turn in (90, 180, 270)}
    angle = np.random.default_rng(seed).uniform(-MOST_SKEW, MOST_SKEW)
    image = Image.fromarray(page.pixels)
    skewed = _find(
        aligner, np.asarray(image.rotate(angle, Image.Resampling.BICUBIC, True, fillcolor="white"))
    )
    return passed | {
        "neither cropped nor turned": float(plain.corners is None and plain.rotation == 0),
        "turned back": sum(found.rotation == turn for turn, found in turned.items()) / 3,
        "straightened": float(abs(skewed.skew - angle - plain.skew) <= SKEW_TOLERANCE),
    }


def _find(aligner: Aligner, pixels: np.ndarray) -> Geometry:
    return aligner.find(RawPage(1, np.ascontiguousarray(pixels), size_of(pixels)))


def _cell(attempt: Attempt) -> np.ndarray:
    page = read_image(attempt.photo.path)
    cell = to_colour(fit_within(page.pixels, CELL - 4)).copy()
    for quad, colour in ((attempt.photo.quad, TRUE_COLOUR), (attempt.found, FOUND_COLOUR)):
        if quad is not None:
            points = (quad * np.divide(size_of(cell), page.size)).astype(np.int32)
            cv2.polylines(cell, [points], True, colour, 1, cv2.LINE_AA)
    cell[:20] //= 4
    label = f"{attempt.score:.3f} {attempt.photo.path.name}"
    return cv2.putText(cell, label, (4, 15), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255, 255, 255))
