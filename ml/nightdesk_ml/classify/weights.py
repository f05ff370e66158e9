"""A model's tensors on disk."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from nightdesk_ml.errors import ModelError


def read_weights(path: Path) -> dict[str, np.ndarray]:
    """The file's tensors, in single precision."""
    try:
        stored = load_file(path)
    except (OSError, SafetensorError) as error:
        raise ModelError(f"{path} is missing or damaged. Copy or train the model again.") from error
    return {name: tensor.astype(np.float32) for name, tensor in stored.items()}


def write_weights(path: Path, tensors: Mapping[str, object]) -> None:
    """Matrices are stored in half precision; vectors, which are small and touchy, in single."""
    arrays = {name: np.asarray(tensor) for name, tensor in tensors.items()}
    precision = {name: np.float16 if a.ndim > 1 else np.float32 for name, a in arrays.items()}
    save_file({name: a.astype(precision[name], order="C") for name, a in arrays.items()}, path)
