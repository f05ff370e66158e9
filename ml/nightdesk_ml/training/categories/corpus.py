"""Turns labelled files into what the networks make of them."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path
from random import Random

import numpy as np

from nightdesk_ml import generate, runtime
from nightdesk_ml.align import SHIPPED, Aligner, straighten
from nightdesk_ml.blank import is_blank
from nightdesk_ml.classify.inputs import small_input, tower_input
from nightdesk_ml.errors import NightdeskError
from nightdesk_ml.pool import Pool
from nightdesk_ml.records import BadPage, FileEnd, Limits, Pixels, RawPage
from nightdesk_ml.training.categories import views
from nightdesk_ml.training.categories.features import Summaries
from nightdesk_ml.training.categories.folders import with_progress

log = logging.getLogger(__name__)
MOST_PAGES = 12_000
"""The head's fit grows with the cube of the number of pages, and its memory with the square."""
LEAST_PAGES = 2
PAGES_A_FILE = 3
RESCANNED = 1200
"""Rescans teach the search vector what to ignore. With fewer files, the shipped one is kept."""


@dataclass
class Example:
    """A page in one view or two: as it is, and rescanned. `source` is its file's digest, if any."""

    category: str
    source: str | None
    small: list[np.ndarray]
    tower: list[np.ndarray] = field(repr=False)
    """The tower's inputs, until its summaries take their place."""
    tokens: np.ndarray | None = None

    @property
    def held_out(self) -> bool:
        """One file in eight is kept from the tuned network, to calibrate it on."""
        return self.source is not None and int(self.source, 16) % 8 == 0


def _inputs(*pages: Pixels) -> tuple[list[np.ndarray], list[np.ndarray]]:
    return [small_input(page) for page in pages], [tower_input(page) for page in pages]


class Viewer:
    """Aligns a page and rescans it, in a guarded worker. Blank backs of sheets give nothing."""

    def __init__(self, aligner: Path) -> None:
        self._aligner = Aligner.load(aligner)

    def __call__(self, page: RawPage) -> tuple[list[np.ndarray], list[np.ndarray]] | None:
        if page.number > PAGES_A_FILE:
            return None
        geometry = self._aligner.find(page)
        # A slight skew stays, so that the model is used to those that the aligner misses.
        moved = geometry.rotation or geometry.corners or abs(geometry.skew) > 5
        pixels = straighten(page.pixels, geometry) if moved else page.pixels
        if page.number > 1 and is_blank(pixels):
            return None
        return _inputs(pixels, views.rescan(pixels, Random(int(pixels[::4, ::4].sum()))))


def read_examples(files: dict[Path, str], limits: Limits) -> Iterator[Example]:
    """The first pages of each file. Files that can't be used are named and passed over."""
    sources = _distinct(files)
    rescanned = set(sorted(sources.values())[:RESCANNED] if len(sources) >= RESCANNED else [])
    pool = Pool(limits, partial(Viewer, SHIPPED), runtime.cores())
    try:
        for path, event in pool.read(with_progress(sources, len(sources), "Reading"), 16):
            if isinstance(event, FileEnd):
                if event.error:
                    log.warning("Left out %s: %s", path, event.error)
            elif event and not isinstance(event, BadPage):
                kept = 2 if sources[path] in rescanned else 1
                yield Example(files[path], sources[path], event[0][:kept], event[1][:kept])
    finally:
        pool.close()


def generated_examples(categories: list[str], count: int) -> Iterator[Example]:
    """`count` pages of each of the categories that can be generated."""
    wanted = [(c, seed) for seed in range(count) for c in categories if c in generate.CATEGORIES]
    for category, seed in with_progress(wanted, len(wanted), "Generating") if wanted else ():
        yield Example(category, None, *_inputs(views.generated(category, seed)))


def gather(
    files: dict[Path, str], generated: int, limits: Limits, summaries: Summaries | None
) -> list[Example]:
    """Every example, with the tower's summaries if `summaries` is given."""
    categories = sorted(set(files.values()))
    _check_counts(categories, Counter(files.values()))
    made = generated * len(set(categories) & set(generate.CATEGORIES))
    if len(files) + made > MOST_PAGES:
        raise NightdeskError(_too_many(len(files) + made))
    stream = chain(read_examples(files, limits), generated_examples(categories, generated))
    examples: list[Example] = []
    while batch := list(islice(stream, 8)):
        done = iter(summaries.of([i for e in batch for i in e.tower]) if summaries else [])
        for example in batch:
            example.tokens = summaries.tokens(example.tower[0]) if summaries else None
            example.tower = list(islice(done, len(example.tower)))
        examples += batch
        if len(examples) > MOST_PAGES:
            raise NightdeskError(_too_many(len(examples)))
    _check_counts(categories, Counter(e.category for e in examples if e.source))
    return examples


def _distinct(files: dict[Path, str]) -> dict[Path, str]:
    """Each file's digest. A copy would vouch for its original in validation, so it is dropped."""
    first: dict[str, Path] = {}
    for path in files:
        try:
            original = first.setdefault(runtime.digest(path), path)
        except OSError as error:
            log.warning("Left out %s: %s", path, error.strerror)
            continue
        if original != path:
            log.warning("Left out %s: it is a copy of %s", path, original)
    return {path: digest for digest, path in first.items()}


def _check_counts(categories: list[str], counts: Counter[str]) -> None:
    if len(categories) < 2:
        raise NightdeskError(
            f"There is only one category, {categories[0]!r}. Add a folder for another."
        )
    if short := [repr(name) for name in categories if counts[name] < LEAST_PAGES]:
        raise NightdeskError(
            f"Each category needs at least {LEAST_PAGES} different, readable pages, and ten or "
            f"more are better. Add scans to {', '.join(short)}, or remove the folder."
        )


def _too_many(count: int) -> str:
    return (
        f"Training takes at most {MOST_PAGES:,} pages, and there are {count:,} or more. "
        "Choose a sample of the larger categories."
    )
