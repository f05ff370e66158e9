"""Measures a model on labelled files, through the whole pipeline."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from nightdesk_ml.errors import NightdeskError
from nightdesk_ml.guard import render
from nightdesk_ml.pipeline import Analyzer
from nightdesk_ml.records import FileEnd, PageResult
from nightdesk_ml.training.categories import views
from nightdesk_ml.training.categories.folders import with_progress
from nightdesk_ml.verdict import judge

log = logging.getLogger(__name__)
RANKS = 10
RESCANS = 300
AKIN = {"receipt": "invoice"}
"""For pages that belong to no category, the answer that is not held against the model."""


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    pages: int


@dataclass(frozen=True)
class Answers:
    """Row for row, what the pipeline made of the first good page of each file."""

    paths: list[Path]
    truth: np.ndarray
    said: np.ndarray
    sure: np.ndarray
    looks: np.ndarray


def answers_for(files: dict[Path, str], analyzer: Analyzer) -> Answers:
    rows = {}
    for path, event in analyzer.analyze(with_progress(files, len(files), "Analysing")):
        if isinstance(event, PageResult) and path not in rows:
            verdict = judge(event.description, analyzer.bundle.card, event.blank)
            rows[path] = (files[path], verdict.category, not verdict.unsure, event.description.look)
        elif isinstance(event, FileEnd) and event.error:
            log.warning("Left out %s: %s", path, event.error)
    if not rows:
        raise NightdeskError("None of these files could be read.")
    return Answers(list(rows), *map(np.array, zip(*rows.values(), strict=True)))


def category_figures(answers: Answers, categories: tuple[str, ...]) -> Iterator[Figure]:
    """Folders that are none of the model's categories are measured apart."""
    known, right = np.isin(answers.truth, categories), answers.said == answers.truth
    if known.any():
        recalls = [
            _share(f"recall of {name}", right[answers.truth == name])
            for name in np.unique(answers.truth[known])
        ]
        yield _share("accuracy", right[known])
        yield Figure("mean recall", float(np.mean([r.value for r in recalls])), int(known.sum()))
        yield _share("sure", answers.sure[known])
        if (answers.sure & known).any():
            yield _share("right among the sure", right[answers.sure & known])
        yield from recalls
    for name in np.unique(answers.truth[~known]):
        akin = AKIN.get(name) if AKIN.get(name) in categories else None
        misfiled = (answers.sure & (answers.said != akin))[answers.truth == name]
        yield _share(f"{name} surely called anything" + f" but {akin}" * bool(akin), misfiled)


def mean_average_precision(queries: Answers, gallery: Answers) -> Figure:
    """The precision at each of the first ten ranks that is of the query's category, over ten."""
    scores = []
    for path, truth, look in zip(queries.paths, queries.truth, queries.looks, strict=True):
        nearest = np.argsort(-(gallery.looks @ look))[: RANKS + 1]
        relevant = gallery.truth[[i for i in nearest if gallery.paths[i] != path][:RANKS]] == truth
        precision = np.cumsum(relevant) / np.arange(1, len(relevant) + 1)
        scores.append(precision[relevant].sum() / RANKS)
    return _share("mAP@10", np.array(scores))


def rescan_figure(originals: Answers, others: Answers, analyzer: Analyzer) -> Figure:
    """How often a rescan of one of `originals` finds it first, among those and the `others`."""
    pages = dict(zip(others.paths, others.looks, strict=True))
    pages |= dict(zip(originals.paths, originals.looks, strict=True))
    chosen = Random(0).sample(originals.paths, min(RESCANS, len(originals.paths)))
    with TemporaryDirectory() as scratch:
        files = {}
        for seed, path in enumerate(chosen):
            pixels = views.rescan(render(path, 1, 1600).pixels, Random(f"measured {seed}"))
            Image.fromarray(pixels).save(copy := Path(scratch) / f"{seed}.png", compress_level=1)
            files[copy] = str(path)
        rescans = answers_for(files, analyzer)
    found = (rescans.looks @ np.stack(list(pages.values())).T).argmax(1)
    hits = np.array([str(path) for path in pages])[found] == rescans.truth
    return _share(f"a rescan finds its original first, among {len(pages):,}", hits)


def _share(name: str, values: np.ndarray) -> Figure:
    return Figure(name, float(values.mean()), len(values))
