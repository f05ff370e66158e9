"""Tells which way up a page is, by a vote among small tiles of its print."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from nightdesk_ml.align.scaling import scaled, shrink, size_of
from nightdesk_ml.runtime import Forward

TILE = 64
PAGE_SIDE = 880
"""Tiles are cut as if the page had the area of a square of this side: about 90 dpi for A4."""
STRAY = 0.08
"""The share of tiles that lie another way than their page: stamps, notes in the margin."""
BATCH = 12
MOST_TILES = 48
FEWEST_TILES = 5
DECISIVE = 18.0
"""The lead, as a log likelihood ratio, at which no more tiles are read."""
LEAD_TO_TURN = 7.0
LEAD_PER_TILE = 0.2
UNSURE, SURE = 0.6, 0.95
"""A tile's vote counts from nothing to fully between these chances. Textures stay below."""


@dataclass(frozen=True)
class Votes:
    """The log likelihood of each clockwise quarter turn, and how many tiles were read."""

    totals: np.ndarray
    tiles: int

    @property
    def turn(self) -> int:
        """The degrees that set the page upright; 0 when unsure."""
        runner_up, best = np.argsort(self.totals)[-2:]
        lead = self.totals[best] - self.totals
        needed = max(LEAD_TO_TURN, LEAD_PER_TILE * self.tiles)
        return 90 * int(best) if lead[0] >= needed and lead[runner_up] >= LEAD_TO_TURN / 2 else 0

    @property
    def saw_print(self) -> bool:
        return bool(np.ptp(self.totals) >= LEAD_TO_TURN)


def count_votes(grey: np.ndarray, ink: np.ndarray, skew: float, forward: Forward) -> Votes:
    """Read tiles until one turn leads clearly, which most pages do after the first batch."""
    totals, count = np.zeros(4), 0
    for tiles in _batches(grey, ink, skew):
        chances = forward(standardise(tiles))[0]
        weights = np.interp(chances.max(1), (UNSURE, SURE), (0, 1))
        totals += weights @ np.log((1 - STRAY) * chances + STRAY / 4)
        count += len(tiles)
        if np.diff(np.sort(totals))[-1] >= DECISIVE:
            break
    return Votes(totals, count)


def inked_places(ink: np.ndarray, zoom: float = 1.0) -> np.ndarray:
    """Centres of the inked tiles, as (x, y) fractions of the page, likeliest text first."""
    cell = TILE * np.sqrt(ink.size) / (PAGE_SIDE * zoom)
    grid = scaled(size_of(ink), 1 / cell)
    marked = cv2.threshold(ink, 0, 255, cv2.THRESH_BINARY)[1]
    cover = shrink(marked, grid).ravel() / 255
    # Text covers about a third of a tile; pictures and noise cover more.
    order = np.argsort(np.abs(cover - 0.33), kind="stable")
    order = order[cover[order] > 0.03]
    return (np.stack([order % grid[0], order // grid[0]], 1) + 0.5) / grid


def cut_tiles(
    grey: np.ndarray, places: np.ndarray, skew: float, zoom: float = 1.0, side: int = TILE
) -> np.ndarray:
    """Tiles x side x side, turned clockwise by `skew`."""
    scale = zoom * PAGE_SIDE / np.sqrt(grey.size)
    while scale < 0.7:
        grey, scale = shrink(grey, (grey.shape[1] // 2 or 1, grey.shape[0] // 2 or 1)), scale * 2
    matrix = cv2.getRotationMatrix2D((0, 0), -skew, scale)
    tiles = np.empty((len(places), side, side), np.uint8)
    for tile, centre in zip(tiles, places * size_of(grey), strict=True):
        matrix[:, 2] = side / 2 - matrix[:, :2] @ centre
        cv2.warpAffine(grey, matrix, (side, side), tile, borderMode=cv2.BORDER_REPLICATE)
    return tiles


def standardise(tiles: np.ndarray) -> np.ndarray:
    """The network's input, tiles x 1 x side x side, free of the paper's tone and the ink's."""
    batch = tiles[:, None].astype(np.float32)
    batch -= batch.mean((2, 3), keepdims=True)
    return batch / (batch.std((2, 3), keepdims=True) + 4)


def _batches(grey: np.ndarray, ink: np.ndarray, skew: float) -> Iterator[np.ndarray]:
    places = inked_places(ink)
    if len(places) < FEWEST_TILES:
        return
    # Each batch takes from the whole ranking, so that one block of a page can't decide alone.
    places = places[:MOST_TILES]
    count = -(-len(places) // BATCH)
    for first in range(count):
        yield cut_tiles(grey, places[first::count], skew)
    large_print = inked_places(ink, 0.5)[:BATCH]
    if len(large_print):
        yield cut_tiles(grey, large_print, skew, 0.5)
