"""Copies of one form, filled in differently, and scans of them."""

from random import Random

import cv2
import numpy as np
from PIL import ImageDraw

from nightdesk_ml import generate
from nightdesk_ml.generate import fonts
from nightdesk_ml.generate.words import Words
from nightdesk_ml.training.categories.views import rescan

DPI = 200


def entries(seed):
    words = Words(Random(seed))
    return [words.person(), words.date(), words.money(), words.digits(6)]


def filled(form, written, ink=30):
    """Form number `form`, with 10-point entries in four boxes of its own."""
    page = generate.page("form", form, DPI).convert("L")
    draw, font = ImageDraw.Draw(page), fonts.font(None, DPI // 7)
    for place, text in enumerate(written):
        left, top = 260 + 640 * (place % 2), 560 + 350 * place
        draw.rectangle((left, top, left + 450, top + 58), 255, 0)
        draw.text((left + 16, top + 13), text, ink, font)
    return np.asarray(page)


def scanned(page, seed):
    """With some dust, in grey at 110 to 200 dpi or, one time in three, in black and white."""
    random, page = Random(seed), page.copy()
    for _ in range(20):
        top, left = map(random.randrange, page.shape)
        page[top : top + 2, left : left + 2] = 0
    page = rescan(page, random)
    if seed % 3 == 2:
        return cv2.adaptiveThreshold(
            page, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, 41, 25
        )
    scale = random.uniform(110, DPI) / DPI
    return cv2.resize(page, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
