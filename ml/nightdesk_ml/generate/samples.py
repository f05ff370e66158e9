"""Sample scans, for trying the product with no scans of one's own."""

from collections import Counter
from pathlib import Path
from random import Random

from PIL import Image, ImageChops

from nightdesk_ml.generate.pages import page

FOLDERS = {
    "accounts": ("invoice", "budget", "invoice"),
    "correspondence": ("letter", "memo", "email", "handwritten"),
    "personnel": ("resume", "form", "questionnaire"),
    "press": ("advertisement", "news_article", "presentation"),
    "research": ("scientific_publication", "scientific_report", "specification"),
}
KINDS = [(folder, category) for folder, categories in FOLDERS.items() for category in categories]
SUFFIXES = ("jpg", "png", "jpg", "pdf", "jpg", "jpg", "tif")
DPI = 150


def _scanned(category: str, seed: int) -> Image.Image:
    """A page on off-white paper, fed a little crooked now and then."""
    random, image = Random(seed), page(category, seed, DPI)
    if random.random() < 0.3:
        image = image.rotate(random.uniform(-2, 2), Image.Resampling.BICUBIC, fillcolor="white")
    paper = (random.randint(251, 255), random.randint(250, 252), random.randint(244, 250))
    return ImageChops.multiply(image, Image.new("RGB", image.size, paper))


def write_samples(folder: Path, count: int) -> list[Path]:
    """Write `count` files into subfolders of `folder`. Each PDF and TIFF has two pages."""
    written, numbers = [], Counter[str]()
    for index in range(count):
        (subfolder, category), suffix = KINDS[index % len(KINDS)], SUFFIXES[index % len(SUFFIXES)]
        numbers[category] += 1
        path = folder / subfolder / f"{category}-{numbers[category]:03}.{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        first = _scanned(category, 2 * index)
        if suffix == "pdf":
            # With no dates inside, samples that are written twice are the same bytes.
            rest = [_scanned(category, 2 * index + 1)]
            first.save(path, append_images=rest, resolution=DPI, creationDate=None, modDate=None)
        elif suffix == "tif":
            rest = [_scanned(category, 2 * index + 1)]
            first.save(path, append_images=rest, dpi=(DPI, DPI), compression="tiff_lzw")
        else:
            first.save(path, dpi=(DPI, DPI), quality=85, compress_level=3)
        written.append(path)
    return written
