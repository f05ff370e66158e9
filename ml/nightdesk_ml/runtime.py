"""Runs a network, defined once in PyTorch, in the fastest form that this machine has."""

import hashlib
import os
import shutil
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from filelock import FileLock

if TYPE_CHECKING:
    import torch

Forward = Callable[[np.ndarray], list[np.ndarray]]
"""A batch in, the network's outputs out."""


def cache_folder() -> Path:
    """Where exported networks and cached features live. Anything in it can be made again."""
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    folder = Path(base) / "nightdesk"
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder


def digest(*files: Path) -> str:
    """A short name for the contents of these files."""
    total = hashlib.sha256()
    for file in files:
        total.update(file.read_bytes())
    return total.hexdigest()[:12]


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def pick_device() -> str:
    """`cuda`, `mps` or `cpu`. A machine with no GPU driver is spared the import of torch."""
    driver = Path("/dev/nvidiactl").exists() or shutil.which("nvidia-smi")
    if os.uname().sysname == "Linux" and not driver:
        return "cpu"
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def torch_forward(network: "torch.nn.Module", device: str) -> Forward:
    """Run in PyTorch, with mixed precision on CUDA."""
    import torch

    network = network.eval().to(device)

    def forward(batch: np.ndarray) -> list[np.ndarray]:
        with torch.inference_mode(), torch.autocast("cuda", enabled=device == "cuda"):
            outputs = network(torch.from_numpy(batch).to(device))
        outputs = outputs if isinstance(outputs, tuple) else (outputs,)
        return [output.float().cpu().numpy() for output in outputs]

    return forward


def onnx_forward(
    build: Callable[[], "torch.nn.Module"], example: np.ndarray, name: str, threads: int = 1
) -> Forward:
    """Run on the CPU in ONNX Runtime. `name` must change whenever the network does.

    `build` is called only when the cache has no export of that name.
    """
    import onnxruntime

    path = cache_folder() / f"{name}.onnx"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            _export(build(), example, path)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda batch: session.run(None, {"input": batch})


def _export(network: "torch.nn.Module", example: np.ndarray, path: Path) -> None:
    import torch

    partial = path.with_suffix(".partial")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network.eval(),
            (torch.from_numpy(example),),
            partial,
            input_names=["input"],
            dynamic_axes={"input": {0: "batch"}},
            dynamo=False,
        )
    partial.replace(path)
