"""Photos with known corners, made without the synthesiser that the aligner learnt from."""

from functools import cache

import cv2
import numpy as np
from PIL import Image

from nightdesk_ml import generate
from nightdesk_ml.align import SHIPPED, Aligner
from nightdesk_ml.records import RawPage

FRAME = (960, 1280)
TILTED = np.array([[190, 170], [790, 215], [860, 1120], [105, 1075]], float)


@cache
def shipped():
    return Aligner.load(SHIPPED)


def find(pixels, size=None):
    pixels = np.ascontiguousarray(pixels)
    return shipped().find(RawPage(1, pixels, size or pixels.shape[1::-1]))


@cache
def page(category="letter", seed=9001):
    return np.asarray(generate.page(category, seed))


def skewed(pixels, anticlockwise):
    image = Image.fromarray(pixels)
    return np.asarray(
        image.rotate(anticlockwise, Image.Resampling.BICUBIC, True, fillcolor="white")
    )


def desk(colour=(120, 85, 55), grain=8):
    streaks = np.random.default_rng(0).normal(0, grain, (300, 12, 1)) + colour
    return cv2.resize(streaks.clip(0, 255).astype(np.uint8), FRAME)


def photo(sheet, quad=TILTED, ground=None):
    height, width = sheet.shape[:2]
    whole = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
    matrix = cv2.getPerspectiveTransform(whole - 0.5, np.float32(quad) - 0.5)
    paper = cv2.warpPerspective(sheet * np.float32(0.9), matrix, FRAME)
    cover = cv2.warpPerspective(np.ones((height, width), np.float32), matrix, FRAME)[..., None]
    image = paper + (1 - cover) * (desk() if ground is None else ground)
    image *= np.linspace(0.85, 1, FRAME[0])[:, None]
    return (
        (image + np.random.default_rng(1).normal(0, 1.5, FRAME[::-1])[..., None])
        .clip(0, 255)
        .astype(np.uint8)
    )
