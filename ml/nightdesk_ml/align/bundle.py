"""An aligner's folder: `model.json`, and the weights of its two networks."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from nightdesk_ml.align.turn import TILE
from nightdesk_ml.align.zoo import Design
from nightdesk_ml.errors import ModelError
from nightdesk_ml.runtime import Forward, digest, onnx_forward

if TYPE_CHECKING:
    import torch

SHIPPED = Path(__file__).parents[1] / "weights" / "aligner"
FORMAT = 1
MANIFEST = "model.json"
CORNERS = "corners.safetensors"
ORIENTATION = "orientation.safetensors"


def read_design(folder: Path) -> Design:
    """Which corner network the folder holds."""
    for name in (MANIFEST, CORNERS, ORIENTATION):
        if not (folder / name).is_file():
            raise ModelError(
                f"{folder} is not an aligner: it has no {name}. "
                "Name a folder that `nightdesk train aligner` wrote."
            )
    try:
        manifest = json.loads((folder / MANIFEST).read_text())
        if manifest["format"] != FORMAT:
            raise ModelError(
                f"The aligner in {folder} has format {manifest['format']}, and this version reads "
                f"format {FORMAT}. Upgrade Nightdesk, or train the aligner again."
            )
        return Design(**manifest["corners"])
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{folder / MANIFEST} is damaged ({error}). Restore it.") from error


def write_design(folder: Path, design: Design) -> None:
    manifest = {"format": FORMAT, "corners": asdict(design)}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")


def corner_forward(folder: Path, design: Design) -> Forward:
    return _forward(folder / CORNERS, design, (1, design.side, design.side, 3), np.uint8)


def orientation_forward(folder: Path) -> Forward:
    return _forward(folder / ORIENTATION, None, (1, 1, TILE, TILE), np.float32)


def _forward(weights: Path, design: Design | None, shape: tuple[int, ...], dtype: type) -> Forward:
    def build() -> "torch.nn.Module":
        from nightdesk_ml.align import networks

        return networks.for_inference(weights, design)

    definition = (Path(__file__).with_name(name) for name in ("networks.py", "zoo.py"))
    name = f"{weights.stem}-{digest(weights, *definition)}"
    return onnx_forward(build, np.zeros(shape, dtype), name)
