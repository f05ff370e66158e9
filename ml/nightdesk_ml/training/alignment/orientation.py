"""Trains the network that tells which way up a tile of print is."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
import torch

from nightdesk_ml.align.bundle import ORIENTATION
from nightdesk_ml.align.ink import find_ink
from nightdesk_ml.align.networks import OrientationNet, load_weights
from nightdesk_ml.align.scaling import to_grey
from nightdesk_ml.align.turn import STRAY, TILE, cut_tiles, inked_places, standardise
from nightdesk_ml.errors import NightdeskError
from nightdesk_ml.records import Pixels
from nightdesk_ml.runtime import pick_device
from nightdesk_ml.training.loop import Schedule, fit

BATCH = 128
SLACK = 16
"""Tiles are stored this much larger, so that each use of one is shifted differently."""
Batch = tuple[torch.Tensor, torch.Tensor]


def collect_tiles(pages: Iterable[Pixels], rng: np.random.Generator) -> list[np.ndarray]:
    """Each page's tiles, at three sizes of print."""
    collected = []
    for page in pages:
        grey = to_grey(page)
        ink = find_ink(grey)
        tiles = []
        for low, high, count in ((0.9, 1.15, 20), (0.6, 0.9, 6), (1.15, 2.2, 10)):
            zoom = rng.uniform(low, high)
            places = rng.permutation(inked_places(ink, zoom)[: round(80 * zoom**2)])[:count]
            tiles.append(cut_tiles(grey, places, rng.normal(0, 1.5), zoom, TILE + SLACK))
        collected.append(np.concatenate(tiles))
    return collected


def train_orientation(
    base: Path, pages: Iterable[Pixels], pictures: Iterable[Pixels], steps: int, checkpoint: Path
) -> torch.nn.Module:
    """Learn from mostly upright `pages`, and learn to have no opinion on `pictures`.

    It starts from the aligner in `base`. Every twentieth page is kept for validation.
    """
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    by_page = [tiles for tiles in collect_tiles(pages, rng) if len(tiles)]
    if len(by_page) < 2:
        raise NightdeskError("Too few of these pages have print on them to learn from.")
    held_out = np.concatenate(by_page[::20])[:4096]
    tiles = np.concatenate([tiles for i, tiles in enumerate(by_page) if i % 20])
    del by_page
    textures = np.concatenate([tiles[:0], *collect_tiles(pictures, rng)])
    network = load_weights(OrientationNet(), base / ORIENTATION)
    network.to(memory_format=torch.channels_last)
    device = pick_device()

    def loss_of(batch: Batch) -> torch.Tensor:
        images, wanted = (part.to(device) for part in batch)
        chance = (1 - STRAY) * network(images).float().softmax(1) + STRAY / 4
        return -(wanted * chance.log()).sum(1).mean()

    def score() -> float:
        images, wanted = _turn_each(held_out[:, :TILE, :TILE])
        answers = torch.cat([network(part.to(device)) for part in images.split(BATCH)]).cpu()
        return (answers.argmax(1) == wanted.argmax(1)).float().mean().item()

    schedule = Schedule(steps, learning_rate=3e-3, check_every=1000)
    fit(network, _batches(tiles, textures, rng), loss_of, schedule, checkpoint, score)
    return network


def _batches(tiles: np.ndarray, textures: np.ndarray, rng: np.random.Generator) -> Iterator[Batch]:
    undecided = 6 if len(textures) else 0
    while True:
        chosen = [textures[i] for i in rng.integers(max(1, len(textures)), size=undecided)]
        chosen += [tiles[i] for i in rng.integers(len(tiles), size=BATCH - undecided)]
        images, wanted = _turn_each(np.stack([_degrade(tile, rng) for tile in chosen]))
        wanted[:undecided] = 0.25
        yield images, wanted


def _turn_each(upright: np.ndarray) -> Batch:
    turns = [i % 4 for i in range(len(upright))]
    tiles = np.stack([np.rot90(tile, turn) for tile, turn in zip(upright, turns, strict=True)])
    return torch.from_numpy(standardise(tiles)), torch.eye(4)[turns]


def _degrade(tile: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As another scanner, fax or camera might have given it."""
    x, y = rng.integers(SLACK + 1, size=2)
    tile = tile[y : y + TILE, x : x + TILE]
    kind, amount, faded, negative = rng.random(4)
    if kind < 0.2:
        tile = cv2.GaussianBlur(tile, (5, 5), 0.4 + 0.7 * amount)
    elif kind < 0.3:
        tile = cv2.threshold(tile, 0, 255, cv2.THRESH_OTSU)[1]
    elif kind < 0.45:
        tile = cv2.addWeighted(tile, 2, cv2.blur(tile, (3, 3)), -1, 0)
    if faded < 0.25:
        noise = rng.integers(0, 2 + int(20 * amount), tile.shape, np.uint8)
        tile = cv2.addWeighted(tile, 0.2 + 2 * faded, noise, 1, 40)
    return 255 - tile if negative < 0.06 else tile
