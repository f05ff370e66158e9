"""A tuned copy of two of the tower's blocks, which branches off and ends in the categories.

The tower itself stays as published. The copy is stored as changes of low rank.
"""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from nightdesk_ml.classify.tower import FORK, GRID, WIDTH, Block, ImageTower, attend
from nightdesk_ml.classify.weights import read_weights

BLOCKS, RANK, PROBES = 2, 16, 4


class _Changed(nn.Module):
    """One of the tower's linear layers plus a change. The layer is used, but not owned."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._layer = layer.forward
        self.down = nn.Parameter(torch.randn(RANK, layer.in_features) * layer.in_features**-0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, RANK))

    def forward(self, tokens: Tensor) -> Tensor:
        rows = tokens.flatten(0, 1)
        changed = torch.addmm(self._layer(rows), rows @ self.down.T, self.up.T, alpha=RANK**-0.5)
        return changed.unflatten(0, tokens.shape[:2])


class _ChangedBlock(nn.Module):
    def __init__(self, block: Block) -> None:
        super().__init__()
        self._norms = block.layer_norm1, block.layer_norm2
        layers = [layer for layer in block.modules() if isinstance(layer, nn.Linear)]
        self.layers = nn.ModuleList(map(_Changed, layers))

    def forward(self, tokens: Tensor) -> Tensor:
        fc1, fc2, *inputs, output = self.layers
        normed = self._norms[0](tokens)
        tokens = tokens + output(attend(*(layer(normed) for layer in inputs)))
        return tokens + fc2(functional.gelu(fc1(self._norms[1](tokens))))


class Branch(nn.Module):
    def __init__(self, tower: ImageTower, categories: int) -> None:
        super().__init__()
        blocks = [m for m in tower.encoder.layers if isinstance(m, Block)][FORK : FORK + BLOCKS]
        self.blocks = nn.Sequential(*map(_ChangedBlock, blocks))
        self.probes = nn.Linear(WIDTH, PROBES)
        self.places = nn.Parameter(torch.zeros(GRID * GRID, PROBES))
        self.norm = nn.BatchNorm1d(PROBES * WIDTH, affine=False)
        self.classifier = nn.Linear(PROBES * WIDTH, categories)
        nn.init.zeros_(self.classifier.weight)

    @classmethod
    def load(cls, path: Path, tower: ImageTower) -> "Branch":
        state = {name: torch.from_numpy(array) for name, array in read_weights(path).items()}
        branch = cls(tower, len(state["classifier.bias"]))
        branch.load_state_dict(state)
        branch.blocks.to(tower.head.probe.dtype)
        return branch.eval()

    def forward(self, tokens: Tensor, kept: Tensor | slice = slice(None)) -> Tensor:
        """From the tokens at the fork, or those of the places `kept`, to logits."""
        tokens = functional.layer_norm(self.blocks(tokens).float(), [WIDTH])
        # The constant factors set how fast the places and the classifier learn.
        attention = (self.probes(tokens) + 10 * self.places[kept]).softmax(1)
        pooled = self.norm((attention.transpose(1, 2) @ tokens).flatten(1).float())
        return self.classifier(0.2 * functional.dropout(pooled, 0.2, self.training))


class BranchedTower(nn.Module):
    """From the tower's inputs to the branch's logits and the tower's summaries."""

    def __init__(self, tower: ImageTower, branch: Branch) -> None:
        super().__init__()
        self.tower, self.branch = tower, branch

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        tokens, summaries = self.tower(images)
        return self.branch(tokens), summaries
