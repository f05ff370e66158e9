"""Reads what the aligner is trained and measured on: pages, backgrounds and labelled photos."""

import csv
import gzip
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nightdesk_ml import generate
from nightdesk_ml.align import quads, straighten
from nightdesk_ml.decode import read_pages
from nightdesk_ml.errors import NightdeskError
from nightdesk_ml.records import Geometry, Pixels, RawPage

IMAGE_SUFFIXES = {".avif", ".bmp", ".heic", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
CORNER_COLUMNS = [f"{axis}{corner}" for corner in range(4) for axis in "xy"]
SMARTDOC_COLUMNS = [f"{corner}_{axis}" for corner in ("tl", "tr", "br", "bl") for axis in "xy"]


@dataclass(frozen=True)
class Photo:
    """A photo's file, its source or background, and its true outline."""

    path: Path
    group: str
    quad: np.ndarray

    def sheet(self, max_side: int) -> Pixels:
        """The page alone, flattened."""
        page = read_image(self.path)
        return straighten(page.pixels, Geometry(page.size, quads.as_corners(self.quad)), max_side)


def read_image(path: Path) -> RawPage:
    """The file's first page, decoded as the pipeline would."""
    try:
        page = next(iter(read_pages(path)))
    except (NightdeskError, OSError) as error:
        raise NightdeskError(f"{path} can't be read: {error}") from error
    if not isinstance(page, RawPage):
        raise NightdeskError(f"{path} can't be read: {page.reason}")
    return page


def image_files(folders: Iterable[Path], most: int | None = None) -> list[Path]:
    """The images under the folders, by name, thinned evenly to `most`."""
    files = []
    for folder in folders:
        found = sorted(p for p in folder.rglob("[!.]*") if p.suffix.lower() in IMAGE_SUFFIXES)
        if not found:
            raise NightdeskError(f"There are no images in {folder}.")
        files += found
    if most is None or len(files) <= most:
        return files
    return [files[i * len(files) // most] for i in range(most)]


def generated_pages(count: int) -> Iterator[Pixels]:
    categories = list(generate.CATEGORIES)
    for seed in range(count):
        yield np.asarray(generate.page(categories[seed % len(categories)], seed).convert("RGB"))


def read_photos(labels: Path, split: str) -> list[Photo]:
    """The photos of a `corners.csv`, or of SmartDoc's `metadata.csv.gz`, or of their folder.

    `split` picks rows where the table has that column.
    """
    if labels.is_dir():
        names = ("corners.csv", "metadata.csv.gz", "metadata.csv")
        labels = next((labels / n for n in names if (labels / n).exists()), labels / names[0])
    rows = [row for row in _read_table(labels) if row.get("split", split) == split]
    if not rows:
        raise NightdeskError(f"{labels} has no photos in the split '{split}'.")
    smartdoc = "image_path" in rows[0]
    file, group = ("image_path", "bg_name") if smartdoc else ("file", "source")
    outlines = _outlines(labels, rows, SMARTDOC_COLUMNS if smartdoc else CORNER_COLUMNS)
    if file not in rows[0]:
        raise NightdeskError(f"{labels} needs a column named 'file'.")
    return [
        Photo(labels.parent / row[file], row.get(group) or "all", quad)
        for row, quad in zip(rows, outlines, strict=True)
    ]


def read_poses(path: Path) -> list[np.ndarray]:
    """Outlines in a 1920 x 1080 frame."""
    return _outlines(path, _read_table(path), CORNER_COLUMNS)


def _read_table(path: Path) -> list[dict[str, str]]:
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as lines:
            return list(csv.DictReader(lines))
    except (OSError, UnicodeError, csv.Error) as error:
        raise NightdeskError(f"{path} can't be read as a table of corners: {error}") from error


def _outlines(path: Path, rows: list[dict[str, str]], columns: list[str]) -> list[np.ndarray]:
    outlines = []
    for number, row in enumerate(rows, 1):
        try:
            points = np.array([float(row[column]) for column in columns]).reshape(4, 2)
        except (KeyError, TypeError, ValueError) as error:
            raise NightdeskError(
                f"Row {number} of {path} needs numbers in the columns {', '.join(columns)}."
            ) from error
        outlines.append(quads.clockwise(points))
        if not quads.area(outlines[-1]) > 0:
            raise NightdeskError(f"The corners in row {number} of {path} enclose nothing.")
    return outlines
