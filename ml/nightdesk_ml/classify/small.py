"""The small convolutional network of the `fast` profile."""

from pathlib import Path
from typing import Any

import timm
import torch
from torch import Tensor, nn

from nightdesk_ml.classify.weights import read_weights

ARCHITECTURE = "mobilenetv4_conv_small.e2400_r224_in1k"
LAYOUT_STAGE, LAYOUT_CHANNELS, LAYOUT_CELLS = 2, 96, 3
FEATURES = 1280 + LAYOUT_CHANNELS * LAYOUT_CELLS**2


def _tents(length: int) -> Tensor:
    """Overlapping triangular windows, (cells, length): a shifted page changes them only slowly."""
    places = (torch.arange(length) + 0.5) * LAYOUT_CELLS / length - 0.5
    windows = (1 - (places - torch.arange(LAYOUT_CELLS)[:, None]).abs()).clamp(min=0)
    return windows / windows.sum(1, keepdim=True)


class SmallNetwork(nn.Module):
    def __init__(self, categories: int, pretrained: bool = False) -> None:
        super().__init__()
        self.body: Any = timm.create_model(
            ARCHITECTURE, pretrained, in_chans=1, num_classes=0, drop_path_rate=0.1
        )
        self.layout_norm = nn.BatchNorm1d(FEATURES - 1280, affine=False)
        self.classifier = nn.Sequential(nn.Dropout(0.2), nn.Linear(FEATURES, categories))

    @classmethod
    def load(cls, path: Path) -> "SmallNetwork":
        state = {name: torch.from_numpy(array) for name, array in read_weights(path).items()}
        network = cls(len(state["classifier.1.bias"]))
        network.load_state_dict(state)
        return network.eval()

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """From grey uint8, (n, rows, columns), to logits and features, (n, 2144).

        The features are the usual pooled ones, then a coarse grid of a middle stage.
        """
        maps = ((images[..., None].float() - 200) / 58).permute(0, 3, 1, 2)
        maps = self.body.bn1(self.body.conv_stem(maps))
        for stage, blocks in enumerate(self.body.blocks):
            maps = blocks(maps)
            if stage == LAYOUT_STAGE:
                down, across = (_tents(int(length)).to(maps) for length in maps.shape[2:])
                layout = self.layout_norm((down @ maps @ across.T).flatten(1)) / 3
        features = torch.cat([self.body.forward_head(maps), layout], 1)
        return self.classifier(features), features
