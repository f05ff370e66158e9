"""The aligner's networks. Only training and the first export import this module."""

from pathlib import Path
from typing import Any

import timm
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from timm.utils import reparameterize_model
from torch import Tensor, nn
from torch.nn import functional as F

from nightdesk_ml.align.zoo import Design, Recipe
from nightdesk_ml.errors import ModelError


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, groups: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def separable(width: int) -> nn.Module:
    return nn.Sequential(conv(width, width, groups=width), conv(width, width, 1))


def double(features: Tensor) -> Tensor:
    return F.interpolate(features, scale_factor=2.0)


class OrientationNet(nn.Sequential):
    """Tiles x 1 x 64 x 64 in; logits of the clockwise quarter turns that set each upright out."""

    def __init__(self) -> None:
        super().__init__(
            conv(1, 16, 5, 2),
            conv(16, 32, 3, 2),
            conv(32, 32),
            conv(32, 64, 3, 2),
            conv(64, 64),
            conv(64, 96, 3, 2),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
            nn.Linear(96, 4),
        )


class Backbone(nn.Module):
    """RGB bytes, images x side x side x 3, in; features at strides 4, 8, 16 and 32 out."""

    def __init__(self, name: str, pretrained: bool) -> None:
        super().__init__()
        body: Any = timm.create_model(
            name, pretrained=pretrained, features_only=True, out_indices=(-4, -3, -2, -1)
        )
        self.channels = body.feature_info.channels()
        if name.startswith("mobilenetv4"):
            # Its last block only widens the features for ImageNet's classifier.
            self.channels[-1] = body.blocks[-1][0].conv.in_channels
            body.blocks[-1] = nn.Identity()
        self.body = body

    def forward(self, images: Tensor) -> list[Tensor]:
        return self.body((images.float().permute(0, 3, 1, 2) - 115) / 58)


class Fusion(nn.Module):
    """One round of a two-way feature pyramid: coarse to fine, and back."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.down = nn.ModuleList(separable(width) for _ in range(3))
        self.up = nn.ModuleList(separable(width) for _ in range(3))

    def forward(self, levels: list[Tensor]) -> list[Tensor]:
        levels = list(levels)
        for i, block in zip((2, 1, 0), self.down, strict=True):
            levels[i] = block(levels[i] + double(levels[i + 1]))
        for i, block in zip((1, 2, 3), self.up, strict=True):
            levels[i] = block(levels[i] + F.max_pool2d(levels[i - 1], 2))
        return levels


class HeatmapNet(nn.Module):
    """Gives logits: maps of the page and of its corners at stride 4, and "this is a photo"."""

    def __init__(self, recipe: Recipe, pretrained: bool) -> None:
        super().__init__()
        self.backbone = Backbone(recipe.backbone, pretrained)
        width, channels = recipe.width, self.backbone.channels
        self.lateral = nn.ModuleList(conv(count, width, 1) for count in channels[1:])
        self.lateral.insert(0, conv(channels[0], width if recipe.depth else 16, 1))
        self.fusion = nn.Sequential(*(Fusion(width) for _ in range(recipe.depth)))
        self.at_16 = conv(width, width)
        self.at_8 = conv(width, 32)
        self.narrow = conv(32, width if recipe.depth else 16, 1)
        self.maps = nn.Sequential(conv(width if recipe.depth else 16, 16), nn.Conv2d(16, 2, 1))
        self.photo = nn.Sequential(nn.Linear(channels[-1], 64), nn.ReLU(), nn.Linear(64, 1))
        self.maps[-1].bias.data = torch.tensor([0.0, -4.0])

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        features = self.backbone(images)
        levels = self.fusion([side(f) for side, f in zip(self.lateral, features, strict=True)])
        merged = self.at_16(levels[2] + double(levels[3]))
        merged = self.at_8(levels[1] + double(merged))
        maps = self.maps(levels[0] + double(self.narrow(merged)))
        return maps, self.photo(features[-1].mean((2, 3)))[:, 0]


class PointNet(nn.Module):
    """Gives four corners as fractions of the image, and the logit of "this is a photo".

    One query attends to each level of features in turn, from coarse to fine.
    """

    GRID = 8

    def __init__(self, recipe: Recipe, pretrained: bool) -> None:
        super().__init__()
        self.backbone = Backbone(recipe.backbone, pretrained)
        width, channels = recipe.width, self.backbone.channels
        self.lateral = nn.ModuleList(conv(count, width, 1) for count in channels)
        self.position = nn.Parameter(torch.randn(self.GRID**2, width) * 0.5)
        self.query = nn.Parameter(torch.randn(1, 1, width) * 0.02)
        self.layers = nn.ModuleList(
            nn.TransformerDecoderLayer(width, 4, 2 * width, 0.0, batch_first=True, norm_first=True)
            for _ in range(recipe.depth)
        )
        self.head = nn.Linear(width, 9)
        self.head.weight.data *= 0.05
        self.head.bias.data = torch.tensor([0.25, 0.25, 0.75, 0.25, 0.75, 0.75, 0.25, 0.75, 0.0])

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        query = self.query.expand(images.shape[0], -1, -1)
        levels = zip(self.backbone(images), self.lateral, (8, 4, 2, 1), strict=True)
        for layer, (level, side, pool) in zip(self.layers, reversed(list(levels)), strict=True):
            tokens = side(F.avg_pool2d(level, pool)).flatten(2).transpose(1, 2)
            query = layer(query, tokens + self.position)
        answer = self.head(query[:, 0])
        return answer[:, :8].reshape(-1, 4, 2), answer[:, 8]


def corner_network(design: Design, pretrained: bool = False) -> nn.Module:
    kind = HeatmapNet if design.model_type == "heatmap" else PointNet
    return kind(design.recipe, pretrained)


def save_weights(network: nn.Module, path: Path) -> None:
    """Floats are stored at half precision."""
    state = network.state_dict().items()
    save_file({k: (v.half() if v.is_floating_point() else v).contiguous() for k, v in state}, path)


def load_weights(network: nn.Module, path: Path) -> nn.Module:
    try:
        network.load_state_dict(load_file(path))
    except (SafetensorError, RuntimeError) as error:
        raise ModelError(
            f"{path} is damaged, or belongs to another network. Restore it."
        ) from error
    return network.eval()


def for_inference(weights: Path, design: Design | None) -> nn.Module:
    """The corner network of `design`, or else the orientation network, ready for export."""
    if design is None:
        return nn.Sequential(load_weights(OrientationNet(), weights), nn.Softmax(1))
    return reparameterize_model(load_weights(corner_network(design), weights))
