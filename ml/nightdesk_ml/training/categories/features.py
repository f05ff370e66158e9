"""What the tower makes of training pages, cached on disk by the pixels that it saw."""

import hashlib
import os
from functools import cached_property
from pathlib import Path

import numpy as np

from nightdesk_ml import runtime
from nightdesk_ml.classify import hub
from nightdesk_ml.classify.tower import ImageTower

FORMAT = 1


class Summaries:
    def __init__(self, tower: str | None, with_tokens: bool = False) -> None:
        self._tower, self._with_tokens = tower, with_tokens
        self._folder = runtime.cache_folder() / f"summaries-{FORMAT}-{hub.REVISION[:8]}"
        self._folder.mkdir(exist_ok=True)

    @cached_property
    def _forward(self) -> runtime.Forward:
        device = runtime.pick_device()
        return runtime.torch_forward(ImageTower.load(self._tower, device), device)

    def of(self, images: list[np.ndarray]) -> list[np.ndarray]:
        """For each of a batch of the tower's inputs, float16 of (7, 768)."""
        paths = [self._files(image) for image in images]
        missing = [row for row, files in enumerate(paths) if not all(f.exists() for f in files)]
        if missing:
            tokens, summaries = self._forward(np.stack([images[row] for row in missing]))
            for row, *arrays in zip(missing, summaries, tokens, strict=True):
                for path, array in zip(paths[row], arrays, strict=False):
                    partial = path.with_suffix(f".{os.getpid()}.npy")
                    np.save(partial, array.astype(np.float16))
                    partial.replace(path)
        return [np.load(files[0]) for files in paths]

    def tokens(self, image: np.ndarray) -> np.ndarray | None:
        """If they are kept, the tokens at the fork, (196, 768), of an input that `of` has had."""
        return np.load(self._files(image)[1]) if self._with_tokens else None

    def _files(self, image: np.ndarray) -> list[Path]:
        name = hashlib.sha256(image.tobytes()).hexdigest()[:24]
        files = [self._folder / f"{name}.npy", self._folder / f"{name}.tokens.npy"]
        return files if self._with_tokens else files[:1]
