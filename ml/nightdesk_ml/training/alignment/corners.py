"""Trains a corner network on synthetic and real photos."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, count
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from nightdesk_ml.align import quads
from nightdesk_ml.align.flat import has_white_margin
from nightdesk_ml.align.networks import corner_network
from nightdesk_ml.align.outline import STRIDE, rough_outline
from nightdesk_ml.align.scaling import shrink, to_colour, to_grey
from nightdesk_ml.align.zoo import Design
from nightdesk_ml.errors import ModelError, NightdeskError
from nightdesk_ml.runtime import pick_device, torch_forward
from nightdesk_ml.training.alignment import paint, sources
from nightdesk_ml.training.alignment.jaccard import jaccard
from nightdesk_ml.training.alignment.sources import Photo, read_image
from nightdesk_ml.training.alignment.synthesis import Example, Stock, example
from nightdesk_ml.training.loop import Schedule, fit

BATCH = 16
MOST_PAGES = 3000
Batch = tuple[Tensor, Tensor, Tensor, Tensor]
"""Images; target maps of the page and its corners; quads; and 1 for each photo."""


def hold_out(photos: list[Photo]) -> tuple[list[Photo], list[Photo]]:
    """Those to train on, and every fourth one to choose the weights by."""
    return [photo for i, photo in enumerate(photos) if i % 4], photos[::4]


def gather_stock(
    pages: Path, backgrounds: Path, poses: Path | None, photos: list[Photo], generated: int
) -> Stock:
    sheets, scans = [], []
    real = ((read_image(path).pixels, False) for path in sources.image_files([pages], MOST_PAGES))
    for page, clean in chain(real, ((page, True) for page in sources.generated_pages(generated))):
        white = has_white_margin(to_grey(page))
        if white or clean:
            sheets += [to_colour(shrink(page, (144, 184)))] * (2 if clean else 1)
        if not white:
            scans.append(to_colour(shrink(page, (224, 224))))
    sheets += [to_colour(shrink(photo.sheet(368), (144, 184))) for photo in photos]
    if not sheets:
        raise NightdeskError(f"{pages} has no pages with a white margin to make photos of.")
    desks = [read_image(path).pixels for path in sources.image_files([backgrounds])]
    return Stock(
        sheets,
        scans,
        [to_colour(shrink(desk, (288, 288))) for desk in desks],
        sources.read_poses(poses) if poses else [],
        _balanced(photos),
    )


def train_corners(
    design: Design,
    stock: Stock,
    validation: list[Photo],
    steps: int,
    pretrained: bool,
    checkpoint: Path,
) -> nn.Module:
    torch.manual_seed(0)
    network = trainable(design, pretrained)
    views = [view for photo in validation for view in _four_ways(*_square(photo, design.side))]

    def score() -> float:
        forward = torch_forward(network, pick_device())
        found = [(rough_outline(forward(image[None])), true) for image, true in views]
        mean = sum(jaccard(f.quad, true) * f.photo for f, true in found if f) / len(views)
        # Labels err by more than a hundredth, so within one the longer-trained weights win.
        return int(100 * mean) / 100

    # Unseeded, so that a resumed run doesn't see the same examples again.
    rng = np.random.default_rng()
    stream = (as_batch([example(rng, stock, design.side) for _ in range(BATCH)]) for _ in count())
    rate = 2e-3 if design.model_type == "heatmap" else 1e-3
    schedule = Schedule(steps, rate, check_every=500)
    fit(
        network,
        stream,
        partial(corner_loss, network),
        schedule,
        checkpoint,
        score if validation else None,
    )
    return network


def as_batch(examples: list[Example]) -> Batch:
    outlines = [np.zeros((4, 2)) if e.quad is None else quads.clockwise(e.quad) for e in examples]
    return (
        torch.from_numpy(np.stack([e.image for e in examples])),
        torch.from_numpy(np.stack([_target_maps(e) for e in examples])),
        torch.from_numpy(np.stack(outlines)).float(),
        torch.tensor([float(e.photo) for e in examples]),
    )


def corner_loss(network: nn.Module, batch: Batch) -> Tensor:
    device = next(network.parameters()).device
    images, maps, outlines, photo = (part.to(device) for part in batch)
    answer, photo_logit = (part.float() for part in network(images))
    loss = 0.2 * F.binary_cross_entropy_with_logits(photo_logit, photo)
    if answer.shape == outlines.shape:
        return loss + 10 * ((answer - outlines).abs().mean((1, 2)) * photo).mean()
    page, corners = F.binary_cross_entropy_with_logits(answer, maps, reduction="none").unbind(1)
    chance, wanted = answer[:, 0].sigmoid(), maps[:, 0]
    missed = (chance - wanted).abs().sum((1, 2)) / (torch.maximum(chance, wanted).sum((1, 2)) + 20)
    return loss + 2 * page.mean() + 2 * (missed * photo).mean() + 15 * corners.mean()


def _target_maps(shown: Example) -> np.ndarray:
    """2 x cells x cells: the whole page, covered parts too, and a blob at each corner."""
    side = len(shown.image)
    cells = side // STRIDE
    maps = np.zeros((2, cells, cells), np.float32)
    if shown.quad is not None:
        maps[0] = shrink(paint.stencil(shown.quad * side, side), (cells, cells)) / 255
    if shown.quad is not None and shown.photo:
        x, y = np.exp(-((np.arange(cells) + 0.5 - shown.quad.T[..., None] * cells) ** 2) / 2.5)
        maps[1] = np.minimum(y.T @ x, 1)
    return maps


def trainable(design: Design, pretrained: bool) -> nn.Module:
    """A new network, spared the depthwise gradients in bfloat16 that double a step on a CPU.

    ImageNet's first and depthwise filters serve as they are. Others of the kind run in float32.
    """
    try:
        network = corner_network(design, pretrained)
    except Exception as error:
        raise ModelError(
            f"Could not get the ImageNet weights timm/{design.recipe.backbone} "
            f"({type(error).__name__}). Check the connection, or pass --no-pretrained."
        ) from error
    backbone = set(network.get_submodule("backbone").modules())
    for layer in (layer for layer in network.modules() if isinstance(layer, nn.Conv2d)):
        frozen = pretrained and layer in backbone and (layer.groups > 1 or layer.in_channels == 3)
        layer.requires_grad_(not frozen)
        if layer.groups > 1 and (layer.stride[0] > 1 or not frozen):
            layer.forward = partial(_in_float32, layer)  # type: ignore[method-assign]
        elif layer.kernel_size == (1, 1) and layer.stride == (2, 2):
            layer.forward = partial(_on_every_other_pixel, layer)  # type: ignore[method-assign]
    return network.to(memory_format=torch.channels_last)


def _in_float32(layer: nn.Conv2d, features: Tensor) -> Tensor:
    with torch.autocast("cpu", enabled=False):
        return nn.Conv2d.forward(layer, features.float()).to(features.dtype)


def _on_every_other_pixel(layer: nn.Conv2d, features: Tensor) -> Tensor:
    """Equal to a stride of 2, with which the gradient of FastViT's stem crashes PyTorch."""
    return F.conv2d(features[:, :, ::2, ::2], layer.weight, layer.bias, groups=layer.groups)


def _square(photo: Photo, side: int) -> tuple[np.ndarray, np.ndarray]:
    page = read_image(photo.path)
    return to_colour(shrink(page.pixels, (side, side))), photo.quad / page.size


def _four_ways(image: np.ndarray, quad: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for _ in range(4):
        image, quad = np.rot90(image).copy(), np.stack([quad[:, 1], 1 - quad[:, 0]], 1)
        yield image, quad


def _balanced(photos: list[Photo]) -> list[tuple[np.ndarray, np.ndarray]]:
    """The photos, those of a small source repeated so that it isn't drowned."""
    groups = [photo.group for photo in photos]
    largest = max(map(groups.count, groups), default=0)
    repeats = (round((largest / groups.count(group)) ** 0.5) for group in groups)
    return [s for p, n in zip(photos, repeats, strict=True) for s in [_square(p, 256)] * n]
