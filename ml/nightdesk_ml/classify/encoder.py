"""From aligned pages to their descriptions."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from nightdesk_ml import runtime
from nightdesk_ml.classify.card import ModelCard
from nightdesk_ml.classify.weights import read_weights
from nightdesk_ml.records import Description, Pixels


def unit(x: np.ndarray) -> np.ndarray:
    return x / np.maximum(np.linalg.norm(x, axis=-1, keepdims=True), 1e-9)


def prepare(pixels: Pixels, card: ModelCard) -> np.ndarray:
    side = 224 if card.has_tower else 320
    small = cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)
    if card.has_tower:
        return small if small.ndim == 3 else cv2.cvtColor(small, cv2.COLOR_GRAY2RGB)
    return small if small.ndim == 2 else cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)


class Encoder:
    batch_size = 8

    def __init__(self, folder: Path, threads: int, tower: str | None = None) -> None:
        self.card = ModelCard.read(folder)
        self.readout = read_weights(folder / "readout.safetensors")
        if self.card.has_tower:
            import torch

            from nightdesk_ml.classify.tower import ImageTower

            torch.set_num_threads(threads)
            self.forward = runtime.torch_forward(ImageTower.load(tower, torch.bfloat16), "cpu")
        else:
            path = folder / "small.safetensors"

            def build():  # type: ignore
                from nightdesk_ml.classify.small import SmallNetwork

                return SmallNetwork.load(path)

            example = np.zeros((1, 320, 320), np.uint8)
            self.forward = runtime.onnx_forward(build, example, runtime.digest(path), threads)

    def prepare(self, pixels: Pixels) -> np.ndarray:
        return prepare(pixels, self.card)

    def describe(self, prepared: Sequence[np.ndarray]) -> list[Description]:
        if not len(prepared):
            return []
        features = unit(self.forward(np.stack(prepared))[0])
        odds = np.exp(features @ self.readout["weight"].T + self.readout["bias"])
        chances = odds / odds.sum(1, keepdims=True)
        rest = unit((features - self.readout["centre"]) @ self.readout["projection"].T)
        looks = unit(np.hstack([chances, rest]))
        return [
            Description(p, False, look, f.astype(np.float16), f if self.card.has_tower else None)
            for p, look, f in zip(chances, looks, features, strict=True)
        ]


def load_encoder(folder: Path, threads: int, tower: str | None = None) -> Encoder:
    return Encoder(folder, threads, tower)
