"""Measures search by description against judged results."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from nightdesk_ml import runtime
from nightdesk_ml.classify.readout import unit
from nightdesk_ml.classify.text import TextTower
from nightdesk_ml.errors import NightdeskError
from nightdesk_ml.guard import render
from nightdesk_ml.litter import is_litter
from nightdesk_ml.records import Limits
from nightdesk_ml.training.categories.corpus import read_examples
from nightdesk_ml.training.categories.features import Summaries

TOP, _ACROSS, _TILE = 10, 5, 480


def read_labels(path: Path) -> dict[str, tuple[set[str], set[str]]]:
    """For each description, the names (with no suffix) of the right files and of the wrong."""
    try:
        stored = json.loads(path.read_bytes())["descriptions"]
        labels = {
            text: (set(each.get("right", "").split()), set(each.get("wrong", "").split()))
            for text, each in stored.items()
        }
    except (ValueError, KeyError, TypeError, AttributeError):
        labels = {}
    if not labels:
        raise NightdeskError(
            f'{path} must read {{"descriptions": {{"a map": {{"right": "a b", "wrong": "c"}}}}}}.'
        )
    return labels


def embed_pages(folder: Path, tower: str | None) -> Iterator[tuple[Path, np.ndarray]]:
    """The tower's vector of each file's first page, through the cache that training fills."""
    files = [f for f in sorted(folder.rglob("*")) if f.is_file() and not is_litter(f.name)]
    paths, summaries = {runtime.digest(file): file for file in files}, Summaries(tower)
    for example in read_examples(dict.fromkeys(files, ""), Limits()):
        if path := paths.pop(str(example.source), None):
            yield path, unit(summaries.of(example.tower[:1])[0][0].astype(np.float32))


def best(
    descriptions: Iterable[str], vectors: dict[Path, np.ndarray], tower: str | None
) -> Iterator[tuple[str, list[Path]]]:
    """Each description with its 10 nearest pages."""
    if not vectors:
        raise NightdeskError("The folder holds no scan that can be read.")
    texts, paths = list(descriptions), list(vectors)
    cosines = TextTower(None, tower).embed(texts) @ np.stack(list(vectors.values())).T
    for text, row in zip(texts, cosines, strict=True):
        yield text, [paths[place] for place in np.argsort(-row)[:TOP]]


def contact_sheet(paths: Sequence[Path]) -> Image.Image:
    sheet = Image.new("RGB", (_ACROSS * _TILE, TOP // _ACROSS * _TILE), "grey")
    for place, path in enumerate(paths):
        corner = place % _ACROSS * _TILE, place // _ACROSS * _TILE
        sheet.paste(Image.fromarray(render(path, 1, _TILE - 4).pixels), corner)
        ImageDraw.Draw(sheet).text(corner, path.stem, "red", font_size=16)
    return sheet
