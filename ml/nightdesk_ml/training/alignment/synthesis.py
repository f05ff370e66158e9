"""Makes training images: photos of a page on a desk, and images that must not be cropped."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from nightdesk_ml.align import quads
from nightdesk_ml.align.drawing import turned
from nightdesk_ml.align.scaling import shrink, size_of
from nightdesk_ml.training.alignment import paint
from nightdesk_ml.training.alignment.paint import pick
from nightdesk_ml.training.alignment.poses import random_pose

UNIT = quads.rectangle(1, 1)


@dataclass(frozen=True)
class Stock:
    """Small RGB images to compose from."""

    sheets: list[np.ndarray]
    """Pages whose edge is the paper's edge."""
    scans: list[np.ndarray]
    """Flat pages that aren't plainly so: dark ones, and those with black borders."""
    backgrounds: list[np.ndarray]
    poses: list[np.ndarray]
    photos: list[tuple[np.ndarray, np.ndarray]]
    """Real photos, each with its outline in fractions of the image."""


@dataclass(frozen=True)
class Example:
    """A square image and its page's outline, in fractions of it. Only a `photo` is cropped."""

    image: np.ndarray
    quad: np.ndarray | None
    photo: bool


def example(rng: Generator, stock: Stock, side: int) -> Example:
    kind = rng.random()
    if kind < 0.11:
        return Example(_flat_page(rng, stock, side), UNIT, photo=False)
    if kind < 0.16:
        return Example(_slide(rng, stock, side), UNIT, photo=False)
    if kind < 0.21:
        return Example(paint.photograph(rng, _desk(rng, stock, side)), None, photo=False)
    if kind < 0.3 and stock.photos:
        return _real_photo(rng, stock, side)
    return _desk_photo(rng, stock, side)


def _flat_page(rng: Generator, stock: Stock, side: int) -> np.ndarray:
    """A scan, a slide, or a photo taken so close that the page fills it."""
    kind = rng.random()
    scanned = kind < 0.4 and bool(stock.scans)
    page = pick(rng, stock.scans) if scanned else _sheet(rng, stock, rng.random() < 0.3, 0.6)
    page = np.ascontiguousarray(np.rot90(page, int(rng.integers(4)) * (rng.random() < 0.3)))
    if kind < 0.75:
        page = cv2.resize(page, (side, side))
        if not scanned and rng.random() < 0.5:
            _add_panel(rng, stock, page)
        return (
            paint.tint(page, rng.uniform(0.7, 1) * rng.normal(1, 0.02, 3)) if kind < 0.15 else page
        )
    close = turned(UNIT - 0.5, rng.normal(0, 2)) * rng.uniform(1.05, 1.3) + 0.5
    close += rng.normal(0, 0.02, (4, 2))
    page = paint.tint(paint.spread_over(page, close * side, side), _paper_colour(rng))
    return paint.photograph(rng, page)


def _slide(rng: Generator, stock: Stock, side: int) -> np.ndarray:
    """Print on a gradient or a texture, with bars along its edges and panels."""
    ends = np.array(
        [[paint.any_colour(rng)], [pick(rng, [np.full(3, 255), np.zeros(3)])]], np.uint8
    )
    slide = cv2.resize(np.rot90(ends, int(rng.integers(4))).copy(), (side, side))
    if rng.random() < 0.3:
        slide = paint.cutting(rng, pick(rng, stock.backgrounds), (side, side))
    words = cv2.resize(pick(rng, stock.sheets), (side, side))
    slide = (
        paint.multiply(slide, words)
        if slide.mean() > 110
        else cv2.add(slide, cv2.bitwise_not(words))
    )
    colour = paint.any_colour(rng)
    for edge in rng.permutation(4)[: rng.integers(5)]:
        np.rot90(slide, edge)[: rng.integers(3, side // 6)] = colour
    for _ in range(rng.integers(3)):
        _add_panel(rng, stock, slide)
    return slide


def _add_panel(rng: Generator, stock: Stock, page: np.ndarray) -> None:
    """A box, a screenshot or a picture, which looks like a sheet but is part of the page."""
    left, top, right, bottom = (rng.uniform(0.04, 0.35, 4) * len(page)).astype(int) + 1
    panel = page[top:-bottom, left:-right]
    if rng.random() < 0.3:
        cv2.rectangle(
            panel, (0, 0, *size_of(panel)), paint.any_colour(rng), int(rng.integers(1, 5))
        )
    else:
        panel[:] = cv2.resize(
            pick(rng, stock.sheets if rng.random() < 0.5 else stock.backgrounds), size_of(panel)
        )


def _real_photo(rng: Generator, stock: Stock, side: int) -> Example:
    image, quad = stock.photos[rng.integers(len(stock.photos))]
    view = turned(UNIT - 0.5, 90 * rng.integers(4) + rng.normal(0, 8)) * rng.uniform(0.85, 1.2)
    view += 0.5 + rng.normal(0, 0.04, (4, 2))
    image = paint.photograph(rng, paint.spread_over(image, view * side, side))
    return Example(image, quads.project(quad, quads.homography(UNIT, view)), photo=True)


def _desk_photo(rng: Generator, stock: Stock, side: int) -> Example:
    pose = random_pose(rng, stock.poses)
    quad, paper = pose * side, _paper_colour(rng)
    image = _desk(rng, stock, side)
    if rng.random() < 0.22:
        image = _pale(rng, image, paper)
    _add_clutter(rng, stock, image, quad)
    piled = rng.random() < 0.25
    for _ in range(rng.integers(1, 4) if piled else 0):
        image = _add_lower_sheet(rng, stock, image, quad, paper)
    mask = paint.stencil(_worn_outline(rng, quad), side)
    if piled or rng.random() < 0.7:
        image = paint.drop_shadow(rng, image, mask, thin=piled)
    top, right = quads.lengths(quad)[:2]
    sheet = paint.tint(_sheet(rng, stock, top > right, 0.3), paper, rng.uniform(0, 12))
    if rng.random() < 0.4:
        creases = paint.clouds(rng, size_of(sheet), int(rng.integers(3, 12)))
        sheet = paint.shade(sheet, creases, rng.uniform(0.03, 0.18))
    if max(top, right) < 0.65 * len(sheet):
        sheet = cv2.blur(sheet, (2, 2))
    image = paint.blend(image, paint.spread_over(sheet, quad, side), mask)
    for _ in range(rng.integers(1, 4) if rng.random() < 0.25 else 0):
        _cover(rng, image, quad)
    if rng.random() < 0.1:
        _add_cables(rng, image)
    return Example(paint.photograph(rng, image), pose, photo=True)


def _paper_colour(rng: Generator) -> np.ndarray:
    cast = 0.12 if rng.random() < 0.15 else 0.02
    return np.minimum(rng.uniform(0.7, 0.98) * rng.normal(1, cast, 3), 1)


def _sheet(rng: Generator, stock: Stock, wide: bool, designed: float) -> np.ndarray:
    """A page; with chance `designed`, a cover, a card or a magazine's page."""
    sheet = pick(rng, stock.sheets)
    size = width, height = size_of(sheet)
    if rng.random() < 0.5:
        sheet = paint.tint(sheet, np.full(3, ink := rng.uniform(0.4, 1)), 255 * (1 - ink))
    if wide and rng.random() < 0.3:
        book = np.hstack([sheet, cv2.resize(pick(rng, stock.sheets), size)])
        gutter = np.exp(-np.abs(np.arange(-width, width)) / rng.uniform(1, 14)) * 255
        book = paint.shade(
            book, np.tile(gutter.astype(np.uint8), (height, 1)), rng.uniform(0.1, 0.6)
        )
        return shrink(book, size)
    if rng.random() >= designed:
        return sheet
    style = rng.random()
    if style < 0.25:
        ground = paint.cutting(rng, pick(rng, stock.backgrounds), size)
        sheet = paint.multiply(sheet, paint.tint(ground, np.full(3, 0.6), rng.uniform(30, 110)))
    elif style < 0.5:
        ground_colour = np.array(paint.any_colour(rng))
        print_colour = 255 * (ground_colour.mean() < 128)
        sheet = paint.tint(sheet, (ground_colour - print_colour) / 255, print_colour)
    sheet = sheet.copy()
    for _ in range(rng.integers(1, 4)):
        # Blocks often run off the edge, as banners and pictures do.
        x, y = np.sort(rng.uniform(-0.35, 1.35, 2)).clip(0, 1), rng.uniform(-0.15, 0.95)
        rows = slice(int(max(y, 0) * height), int(max(y + rng.uniform(0.08, 0.45), 0) * height))
        block = sheet[rows, int(x[0] * width) : int(x[1] * width)]
        if block.size:
            picture = cv2.resize(pick(rng, stock.backgrounds), size_of(block))
            block[:] = picture if rng.random() < 0.6 else paint.any_colour(rng)
    return sheet


def _desk(rng: Generator, stock: Stock, side: int) -> np.ndarray:
    image = paint.cutting(rng, pick(rng, stock.backgrounds), (side, side))
    level = rng.uniform(0.03, 0.3) if rng.random() < 0.1 else rng.uniform(0.6, 1.1)
    image = paint.tint(image, level * rng.normal(1, 0.08, 3))
    if rng.random() < 0.25:
        beyond = turned(
            quads.rectangle(4, 2) + np.array([-2, rng.uniform(0.2, 0.5)]), rng.uniform(0, 360)
        )
        floor = paint.cutting(rng, pick(rng, stock.backgrounds), (side, side))
        image = paint.blend(image, floor, paint.stencil((beyond + 0.5) * side, side))
    return image


def _pale(rng: Generator, desk: np.ndarray, paper: np.ndarray) -> np.ndarray:
    """White on white: a desk of nearly the paper's colour."""
    texture = rng.uniform(0, 0.3)
    colour = 255 * paper * rng.uniform(0.82, 1.04) + rng.normal(0, 4, 3)
    return paint.tint(desk, np.full(3, texture), colour - texture * np.array(cv2.mean(desk)[:3]))


def _add_clutter(rng: Generator, stock: Stock, image: np.ndarray, quad: np.ndarray) -> None:
    """Other papers and objects at the frame's edge or under the page, cables, and a clipboard."""
    side, centre = len(image), quad.mean(0)
    for _ in range(rng.integers(1, 4) if rng.random() < 0.45 else 0):
        place = 0.5 + turned(np.array([rng.uniform(0.5, 0.75), 0]), rng.uniform(0, 360))
        other = (
            turned((UNIT - 0.5) * rng.uniform(0.15, 0.55, 2), rng.uniform(0, 360)) + place
        ) * side
        face = pick(rng, stock.sheets if rng.random() < 0.5 else stock.backgrounds)
        face = paint.spread_over(paint.tint(face, _paper_colour(rng)), other, side)
        image[:] = paint.blend(image, face, paint.stencil(other, side))
    if rng.random() < 0.2:
        _add_cables(rng, image)
    if rng.random() < 0.06:
        board = (quad - centre) * rng.uniform(1.05, 1.4) + centre + rng.normal(0, 4, 2)
        paint.fill(image, board, (0.6 * np.array(paint.any_colour(rng))).tolist())


def _add_lower_sheet(
    rng: Generator, stock: Stock, image: np.ndarray, quad: np.ndarray, paper: np.ndarray
) -> np.ndarray:
    """A sheet of the pile that the page lies on top of, sticking out at an angle."""
    untidy = rng.choice([0.3, 1.0, 1.0])
    on_desk = turned((UNIT - 0.5) * (0.7, 1), rng.normal(0, 7 * untidy)) / (0.7, 1)
    lower = quads.project(on_desk + rng.normal(0.5, 0.04 * untidy, 2), quads.homography(UNIT, quad))
    if not quads.is_plausible(lower):
        return image
    mask = paint.stencil(lower, len(image))
    face = paint.tint(pick(rng, stock.sheets), paper * rng.uniform(0.93, 1.04))
    under = paint.drop_shadow(rng, image, mask, thin=True)
    return paint.blend(under, paint.spread_over(face, lower, len(image)), mask)


def _add_cables(rng: Generator, image: np.ndarray) -> None:
    for _ in range(rng.integers(1, 4)):
        start, end = rng.uniform(-0.2, 1.2, (2, 2)) * len(image)
        paint.stroke(image, start, end, paint.any_colour(rng), int(rng.integers(1, 6)))


def _worn_outline(rng: Generator, quad: np.ndarray) -> np.ndarray:
    """The paper's real edge: curled between its corners, which may be rounded or torn off."""
    along = np.linspace(0, 1, 9)[None, :, None] * np.ones((4, 1, 1))
    wear = rng.random()
    if wear < 0.08:
        along = along * 0.94 + 0.03
    elif wear < 0.16:
        corner = rng.integers(4)
        along[corner] = np.maximum(along[corner], rng.uniform(0.04, 0.2))
        along[corner - 1] = np.minimum(along[corner - 1], 1 - rng.uniform(0.04, 0.2))
    bow, wave = rng.normal(0, rng.choice([0.001, 0.004, 0.012]), (2, 4, 1, 1))
    offset = bow * np.sin(np.pi * along) + wave / 2 * np.sin(2 * np.pi * along)
    edge = quads.sides(quad)[:, None]
    return (quad[:, None] + along * edge + offset * edge[..., ::-1] * (1, -1)).reshape(-1, 2)


def _cover(rng: Generator, image: np.ndarray, quad: np.ndarray) -> None:
    """Fingers, a pen or a clip over a corner or an edge."""
    side, corner = len(image), rng.integers(4)
    tip = quad[corner] + quads.sides(quad)[corner] * rng.choice([0, rng.random()])
    outward = turned(tip - quad.mean(0), rng.normal(0, 30))
    outward *= side / np.hypot(*outward)
    tip = tip - outward * rng.uniform(0.01, 0.08)
    if rng.random() < 0.5:
        skin = (np.array([225, 165, 135]) * rng.uniform(0.35, 1.05)).tolist()
        width = int(side * rng.uniform(0.04, 0.09))
        for finger in range(rng.integers(1, 4)):
            start = tip + turned(outward, 90) * finger * width / side
            paint.stroke(image, start, start + outward / 2, skin, width)
    else:
        width = int(rng.integers(2, side // 9))
        paint.stroke(
            image, tip, tip + outward * rng.uniform(0.02, 0.3), paint.any_colour(rng), width
        )
