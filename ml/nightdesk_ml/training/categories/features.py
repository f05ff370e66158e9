"""The tower's summaries of training pages, cached on disk by the pixels that the tower saw."""

import hashlib
import os
from functools import cached_property

import numpy as np

from nightdesk_ml import runtime
from nightdesk_ml.classify import hub
from nightdesk_ml.classify.tower import ImageTower

FORMAT = 1


class Summaries:
    def __init__(self, tower: str | None) -> None:
        self._tower = tower
        self._folder = runtime.cache_folder() / f"summaries-{FORMAT}-{hub.REVISION[:8]}"
        self._folder.mkdir(exist_ok=True)

    @cached_property
    def _forward(self) -> runtime.Forward:
        device = runtime.pick_device()
        return runtime.torch_forward(ImageTower.load(self._tower, device), device)

    def of(self, images: list[np.ndarray]) -> list[np.ndarray]:
        """For each of a batch of the tower's inputs, float16 of (7, 768)."""
        names = [hashlib.sha256(image.tobytes()).hexdigest()[:24] for image in images]
        paths = [self._folder / f"{name}.npy" for name in names]
        missing = [index for index, path in enumerate(paths) if not path.exists()]
        if missing:
            (summaries,) = self._forward(np.stack([images[index] for index in missing]))
            for index, summary in zip(missing, summaries, strict=True):
                partial = paths[index].with_suffix(f".{os.getpid()}.npy")
                np.save(partial, summary.astype(np.float16))
                partial.replace(paths[index])
        return [np.load(path) for path in paths]
