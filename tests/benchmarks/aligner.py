"""The time to find a photo's corners, beside the forward pass of each network in the zoo.

python -m tests.benchmarks.aligner [--all] [--photos FOLDER] [--rounds 30]
"""

import argparse
import time
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import mean

import cv2
import numpy as np
from tests.benchmarks.pages import processor
from tests.ml.align.scenes import find, page, photo, shipped, skewed
from timm.utils import reparameterize_model

from nightdesk_ml.align.networks import corner_network
from nightdesk_ml.align.zoo import ZOO, Design
from nightdesk_ml.runtime import onnx_forward
from nightdesk_ml.training.alignment.sources import image_files, read_image

BASELINE = Design("heatmap", "fastvit_sa24")


def forward_pass(design):
    """With random weights, which cost the same time."""
    network = corner_network(design).eval()
    millions = sum(p.numel() for p in network.parameters()) / 1e6
    image = np.random.default_rng(0).integers(0, 256, (1, design.side, design.side, 3), np.uint8)
    name = f"{design.model_type} {design.model_cfg}, {millions:.2f} M parameters"
    forward = onnx_forward(partial(reparameterize_model, network), image, f"benchmark {name}")
    return f"Forward pass of {name}", partial(forward, image)


def milliseconds(jobs, rounds):
    """The jobs take turns, so that a change in the machine's load hits them all."""
    times = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            job()
            start = time.process_time()
            job()
            times[name].append(1000 * (time.process_time() - start))
    return {name: mean(values) for name, values in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="time every network of the zoo")
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--photos", type=Path, help="also time the mean over these real photos")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    others = [Design(*name) for name in ZOO if options.all and Design(*name) != BASELINE]
    jobs = dict(forward_pass(design) for design in [BASELINE, *others])
    on_desk, scan = photo(page()), cv2.cvtColor(skewed(page(), 2), cv2.COLOR_RGB2GRAY)
    assert shipped().corners.find(on_desk) is not None
    jobs["Corners of a 960 x 1280 photo: reduce, network, edges"] = partial(
        shipped().corners.find, on_desk
    )
    jobs["That photo's corners and turn"] = partial(find, on_desk)
    jobs["A flat scan's check, skew and turn"] = partial(find, scan)
    if options.photos:
        real = [read_image(path).pixels for path in image_files([options.photos])]
        # Each job runs twice a round, once to warm the caches.
        supply, options.rounds = cycle(pixels for pixels in real for _ in range(2)), len(real)
        jobs[f"Corners of {len(real)} real photos"] = lambda: shipped().corners.find(next(supply))
    times = milliseconds(jobs, options.rounds)
    baseline = next(iter(times.values()))
    print(f"{processor()}; one thread\n\n| Job | ms | Of the baseline |\n|---|---|---|")
    for name, taken in times.items():
        print(f"| {name} | {taken:.1f} | 1/{baseline / taken:.1f} |")


if __name__ == "__main__":
    main()
