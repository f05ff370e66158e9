"""Writes a complete aligner folder around one newly trained network."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from torch import nn

from nightdesk_ml.align import bundle
from nightdesk_ml.align.networks import save_weights
from nightdesk_ml.align.zoo import Design
from nightdesk_ml.errors import NightdeskError


@dataclass(frozen=True)
class Output:
    """The folder to write, and the aligner that supplies the network not being trained."""

    folder: Path
    base: Path

    @classmethod
    def prepare(cls, folder: Path, base: Path | None) -> "Output":
        """Refuses now what would otherwise fail, or lose weights, after the training."""
        base = base or bundle.SHIPPED
        bundle.read_design(base)
        if (folder / bundle.MANIFEST).exists():
            raise NightdeskError(f"{folder} holds a model already. Choose another --out.")
        folder.mkdir(parents=True, exist_ok=True)
        return cls(folder, base)

    def checkpoint(self, run: str) -> Path:
        return self.folder / f"{run}.checkpoint"

    def finish(self, network: nn.Module, checkpoint: Path, design: Design | None = None) -> None:
        """Store the corner network of `design`, or else the orientation network."""
        trained, kept = bundle.CORNERS, bundle.ORIENTATION
        if design is None:
            trained, kept = kept, trained
        save_weights(network.cpu(), self.folder / trained)
        shutil.copyfile(self.base / kept, self.folder / kept)
        bundle.write_design(self.folder, design or bundle.read_design(self.base))
        checkpoint.unlink()
