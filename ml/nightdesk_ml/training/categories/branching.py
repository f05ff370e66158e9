"""Tunes the branch of the tower, from the tokens at its fork."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nightdesk_ml.classify.branch import Branch
from nightdesk_ml.classify.tower import GRID, ImageTower
from nightdesk_ml.runtime import pick_device
from nightdesk_ml.training.loop import Schedule, fit

BATCH = 32
PLACES = 80
"""Each step sees this many of a page's 196 tokens, which is quicker and hinders rote learning."""


def tune_branch(
    tower: ImageTower, tokens: list[np.ndarray], labels: np.ndarray, steps: int
) -> Branch:
    torch.manual_seed(0)
    branch, device = Branch(tower, labels.max() + 1), pick_device()

    def batches() -> Iterator[Tensor]:
        while True:
            yield from torch.randperm(len(labels))[len(labels) % BATCH :].split(BATCH)

    def loss_of(rows: Tensor) -> Tensor:
        kept = torch.randperm(GRID * GRID)[:PLACES]
        logits = branch(_stacked([tokens[row][kept.numpy()] for row in rows], tower), kept).float()
        wanted = torch.from_numpy(labels)[rows].to(device)
        return functional.cross_entropy(logits, wanted, label_smoothing=0.1)

    fit(branch, batches(), loss_of, Schedule(steps, learning_rate=2e-3))
    return branch


@torch.no_grad()
def logits_of(branch: Branch, tower: ImageTower, tokens: list[np.ndarray]) -> np.ndarray:
    batches = (_stacked(tokens[i : i + 8], tower) for i in range(0, len(tokens), 8))
    return torch.cat([branch(batch) for batch in batches]).cpu().numpy()


def _stacked(tokens: list[np.ndarray], tower: ImageTower) -> Tensor:
    return torch.from_numpy(np.stack(tokens)).to(tower.head.probe)
