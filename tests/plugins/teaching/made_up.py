"""Pages whose results are made up from their kind, so that no test depends on trained weights."""

from zlib import crc32

import numpy as np

from nightdesk_ml.classify.readout import unit
from nightdesk_ml.records import Description, FileEnd, Geometry, PageResult

SURE, UNSURE = 0.995, 0.2


def page(card, kind, seed, number=1, size=128):
    """A kind that is one of the card's categories is sure. Any other is unsure and unfamiliar."""
    random = np.random.default_rng([crc32(kind.encode()), seed, number])
    centre = np.random.default_rng(crc32(kind.encode())).normal(size=size)
    features = unit(centre + 0.7 * random.normal(size=size)).astype(np.float32)
    known, count = kind in card.categories, len(card.categories)
    confidence = SURE if known else UNSURE
    probabilities = np.full(count, (1 - confidence) / (count - 1), np.float32)
    probabilities[card.categories.index(kind) if known else random.integers(3)] = confidence
    tower = unit(np.resize(features, 768)) if card.has_tower else None
    look = unit(features[:128] + unit(centre)[:128]).astype(np.float32)
    description = Description(probabilities, not known, look, features.astype(np.float16), tower)
    return PageResult(number, Geometry((850, 1100)), kind == "empty", description, b"thumbnail")


def put(archive, kind, count, pages=1, first=0):
    """Scans in a folder named for their kind, for `Analyzer` to read."""
    for seed in range(first, first + count):
        archive.inbox.put(f"{kind}/{seed:03}.tif", f"{kind} {seed} {pages}".encode())


class Analyzer:
    device = "cpu"

    def __init__(self, bundle, *_):
        self.card = bundle.card

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def analyze(self, paths):
        for path in paths:
            kind, seed, pages = path.read_text().split()
            for number in range(1, int(pages) + 1):
                yield path, page(self.card, kind, int(seed), number)
            yield path, FileEnd()
