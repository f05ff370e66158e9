"""The small convolutional network of the `fast` profile."""

from pathlib import Path

import timm
import torch
from torch import Tensor, nn

from nightdesk_ml.classify.weights import read_weights


class SmallNetwork(nn.Module):
    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        self.body = timm.create_model(
            "mobilenetv4_conv_small.e2400_r224_in1k", pretrained, in_chans=1, num_classes=0
        )

    @classmethod
    def load(cls, path: Path) -> "SmallNetwork":
        network = cls()
        network.load_state_dict({k: torch.from_numpy(v) for k, v in read_weights(path).items()})
        return network.eval()

    def forward(self, images: Tensor) -> Tensor:
        return self.body((images[:, None].float() - 114) / 58)
