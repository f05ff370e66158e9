"""A model's tensors on disk, each in no more precision than it needs."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from nightdesk_ml.errors import ModelError

_STEP = ":step"


def read_weights(path: Path) -> dict[str, np.ndarray]:
    """The file's tensors, in single precision."""
    try:
        stored = load_file(path)
    except (OSError, SafetensorError) as error:
        raise ModelError(f"{path} is missing or damaged. Copy or train the model again.") from error
    return {
        name: np.asarray(tensor.astype(np.float32) * stored.get(name + _STEP, 1), np.float32)
        for name, tensor in stored.items()
        if not name.endswith(_STEP)
    }


def write_weights(
    path: Path,
    tensors: Mapping[str, object],
    exact: Collection[str] = (),
    coarse: Collection[str] = (),
) -> None:
    """Matrices take 16 bits a number, 32 if `exact` and 8 if `coarse`. Vectors take 32."""
    stored = {}
    for name, tensor in tensors.items():
        array = np.asarray(tensor).astype(np.float32, order="C")
        if name in coarse:
            stored[name], stored[name + _STEP] = quantise(array)
        else:
            stored[name] = array if name in exact or array.ndim < 2 else array.astype(np.float16)
    save_file(stored, path)


def quantise(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers of 8 bits, and for each row the step to multiply them by."""
    step = np.maximum(np.abs(matrix).max(1, keepdims=True), 1e-12) / 127
    return np.rint(matrix / step).astype(np.int8), step
