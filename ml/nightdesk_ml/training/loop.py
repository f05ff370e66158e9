"""The one training loop: AdamW on a cosine schedule, with checkpoints that it resumes from."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch

from nightdesk_ml.runtime import pick_device

log = logging.getLogger(__name__)
Batch = TypeVar("Batch")


@dataclass(frozen=True)
class Schedule:
    """How long and how hard to train. A checkpoint is saved every `check_every` steps."""

    steps: int
    learning_rate: float = 1e-3
    weight_decay: float = 0.05
    check_every: int = 200

    def rate(self, step: int) -> float:
        warmup = min(1.0, (step + 1) / max(1.0, 0.04 * self.steps))
        return self.learning_rate * warmup * (1 + math.cos(math.pi * step / self.steps)) / 2


def fit(
    network: torch.nn.Module,
    batches: Iterator[Batch],
    loss_of: Callable[[Batch], torch.Tensor],
    schedule: Schedule,
    checkpoint: Path | None = None,
    score: Callable[[], float] | None = None,
) -> None:
    """Train `network` in place and leave it with its best-scoring weights, else its last.

    `loss_of` runs the network on one batch, in bfloat16 where the hardware has it.
    `score` measures the network on validation data; higher is better.
    """
    device = pick_device()
    network.to(device)
    trained = [p for p in network.parameters() if p.requires_grad]
    groups: list[dict[str, Any]] = [
        {"params": [p for p in trained if p.ndim > 1]},
        {"params": [p for p in trained if p.ndim <= 1], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, weight_decay=schedule.weight_decay, fused=True)
    start, best_score, best = 0, -math.inf, None
    if checkpoint and checkpoint.exists():
        start, best_score, best, weights, moments = torch.load(checkpoint, map_location=device)
        network.load_state_dict(weights)
        optimizer.load_state_dict(moments)

    began, losses = time.monotonic(), []
    for step in range(start + 1, schedule.steps + 1):
        network.train()
        for group in optimizer.param_groups:
            group["lr"] = schedule.rate(step - 1)
        with torch.autocast(device, torch.bfloat16, enabled=has_bfloat16(device)):
            loss = loss_of(next(batches))
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 5.0)
        optimizer.step()
        losses.append(loss.item())
        if step % schedule.check_every and step < schedule.steps:
            continue
        network.eval()
        with torch.no_grad():
            now = score() if score else math.nan
        if not now < best_score:
            best_score, best = now, {k: v.clone() for k, v in network.state_dict().items()}
        mean_loss, seconds = sum(losses) / len(losses), time.monotonic() - began
        log.info(
            "step %d/%d  loss %.4f  score %.4f  %.0f s",
            *(step, schedule.steps, mean_loss, now, seconds),
        )
        losses.clear()
        if checkpoint:
            partial = checkpoint.with_suffix(".partial")
            torch.save(
                (step, best_score, best, network.state_dict(), optimizer.state_dict()), partial
            )
            partial.replace(checkpoint)
    if best:
        network.load_state_dict(best)
    network.eval()


def has_bfloat16(device: str) -> bool:
    """Whether bfloat16 is native here. Emulated, it is slower than float32."""
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and torch.cpu._is_avx512_bf16_supported()
