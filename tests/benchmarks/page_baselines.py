"""The usual way to do the same job: Pillow and ONNX Runtime, in a process for each core.

The weights are random, which costs the same time. Unlike the product, a baseline makes no
thumbnail, and looks for no turn, skew or blank page.
"""

import itertools
import time
from functools import cache

import numpy as np
import pypdfium2
from PIL import Image

from nightdesk_ml.runtime import cache_folder, onnx_forward

CORNERS = "fastvit_sa24"
EXAMPLES = {
    CORNERS: np.zeros((1, 256, 256, 3), np.uint8),
    "alexnet": np.zeros((1, 3, 224, 224), np.float32),
    "vit_b_16": np.zeros((1, 3, 224, 224), np.float32),
}


def export():
    """Put the three networks in the cache, unless they are there."""
    for name, example in EXAMPLES.items():
        onnx_forward(lambda name=name: _build(name), example, f"baseline-{name}")


def pages_a_second(classifier, paths, seconds):
    """What this one process does, once it is warm."""
    _analyze(Image.new("RGB", (800, 1000)), classifier)
    start = time.perf_counter()
    pages = (page for path in itertools.cycle(paths) for page in _pages(path))
    for done, page in enumerate(pages, 1):
        _analyze(page, classifier)
        if (elapsed := time.perf_counter() - start) > seconds:
            return done / elapsed
    raise ValueError("there are no files")


def _pages(path):
    if path.suffix == ".pdf":
        with pypdfium2.PdfDocument(path) as document:
            for page in document:
                yield page.render(scale=150 / 72).to_pil()
    else:
        with Image.open(path) as image:
            yield image.convert("RGB")


def _analyze(page, classifier):
    page = page.reduce(max(page.size) // 1000)
    glimpse = np.asarray(page.resize((256, 256), Image.Resampling.BILINEAR))
    _session(CORNERS).run(None, {"input": glimpse[None]})
    # Random weights find no corners, so the warp is to fixed ones.
    corners = np.array([[0.02, 0.01], [0.01, 0.98], [0.99, 0.99], [0.98, 0.02]]) * page.size
    flat = page.transform(
        (448, 448), Image.Transform.QUAD, corners.ravel(), Image.Resampling.BILINEAR
    )
    pixels = np.asarray(flat.reduce(2), np.float32).transpose(2, 0, 1) / 127.5 - 1
    return _session(classifier).run(None, {"input": pixels[None]})


@cache
def _session(name):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Random weights can give denormal numbers, which would slow the baseline unfairly.
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    path = cache_folder() / f"baseline-{name}.onnx"
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def _build(name):
    import timm
    import torchvision

    from nightdesk_ml.align.networks import corner_network
    from nightdesk_ml.align.zoo import Design

    if name == CORNERS:
        return timm.utils.reparameterize_model(corner_network(Design("heatmap", name)).eval())
    if name == "alexnet":
        return torchvision.models.alexnet(num_classes=16)
    return timm.create_model("vit_base_patch16_224", num_classes=16)
