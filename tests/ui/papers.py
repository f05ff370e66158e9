"""Files that the app's tests put in the inbox, or upload."""

import io

import cv2
import numpy as np
import tifffile
from PIL import Image, ImageDraw
from tests.nights import scan

from nightdesk_ml import generate

PHOTO_CORNERS = [(330, 170), (1010, 240), (1040, 1290), (150, 1210)]


def photo(category, seed, quality=90):
    """A JPEG of a generated page lying askew on a wooden desk."""
    page = np.asarray(generate.page(category, seed, dpi=120).convert("RGB"))
    height, width = page.shape[:2]
    grain = np.random.default_rng(seed).normal(0, 9, (1500, 12, 1))
    desk = (cv2.resize(grain, (1200, 1500))[..., None] + (124, 88, 58)).clip(0, 255)
    flat = np.float32([(0, 0), (width, 0), (width, height), (0, height)])
    pose = cv2.getPerspectiveTransform(flat, np.float32(PHOTO_CORNERS))
    scene = desk.astype(np.uint8)
    cv2.warpPerspective(page, pose, (1200, 1500), scene, borderMode=cv2.BORDER_TRANSPARENT)
    return encoded(Image.fromarray((scene * 0.95).astype(np.uint8)), quality)


def filled_form(number):
    """One and the same form, filled in differently each time."""
    page = generate.page("form", 1, dpi=60)
    ImageDraw.Draw(page).text((60, 40 + 9 * number), f"Claim {number * 7919}", "navy", font_size=16)
    return encoded(page)


def blank():
    return encoded(Image.new("L", (500, 700), 255))


def with_bad_second_page():
    """A TIFF of three pages, whose second claims a compression that does not exist."""
    data = io.BytesIO(scan(40, "memo", pages=3))
    with tifffile.TiffFile(data) as tiff:
        tiff.pages[1].tags["Compression"].overwrite(60000)
    return data.getvalue()


def encoded(image, quality=75):
    data = io.BytesIO()
    image.save(data, "JPEG", quality=quality)
    return data.getvalue()
