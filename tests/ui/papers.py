"""Files that the app's tests put in the inbox, or upload."""

import io

import cv2
import numpy as np
from PIL import Image

from nightdesk_ml import generate

PHOTO_CORNERS = [(330, 170), (1010, 240), (1040, 1290), (150, 1210)]


def photo(category, seed):
    """A JPEG of a generated page lying askew on a wooden desk."""
    page = np.asarray(generate.page(category, seed, dpi=120).convert("RGB"))
    height, width = page.shape[:2]
    grain = np.random.default_rng(seed).normal(0, 9, (1500, 12, 1))
    desk = (cv2.resize(grain, (1200, 1500))[..., None] + (124, 88, 58)).clip(0, 255)
    flat = np.float32([(0, 0), (width, 0), (width, height), (0, height)])
    pose = cv2.getPerspectiveTransform(flat, np.float32(PHOTO_CORNERS))
    scene = desk.astype(np.uint8)
    cv2.warpPerspective(page, pose, (1200, 1500), scene, borderMode=cv2.BORDER_TRANSPARENT)
    data = io.BytesIO()
    Image.fromarray((scene * 0.95).astype(np.uint8)).save(data, "JPEG", quality=90)
    return data.getvalue()
