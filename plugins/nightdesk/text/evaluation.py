"""Measures word search from end to end: generated scans, aligned, read, indexed and looked for."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from uuid import uuid4

import numpy as np

from nightdesk.archive import Archive
from nightdesk.filters import Filters
from nightdesk.ids import page_id
from nightdesk.text import fields
from nightdesk.text.matching import Matcher
from nightdesk.text.query import Query
from nightdesk.text.ranking import rank
from nightdesk.text.tokens import tokens
from nightdesk_ml.align import SHIPPED, Aligner
from nightdesk_ml.decode import read_pages
from nightdesk_ml.errors import BadFile
from nightdesk_ml.reading.reader import Reader
from nightdesk_ml.reading.specimens import specimen
from nightdesk_ml.reading.words import Reading
from nightdesk_ml.records import Limits, RawPage

TOP = 3


@dataclass(frozen=True)
class Trial:
    category: str
    rare: list[str]
    written: str
    read: str

    @property
    def share_read(self) -> float:
        written = Counter(tokens(self.written))
        return (written & Counter(tokens(self.read))).total() / written.total()


def read_specimens(count: int, folder: Path) -> Iterator[Trial]:
    """What `folder` holds from an earlier call is kept, unless the alignment has changed."""
    aligner = Aligner.load(SHIPPED)
    with closing(Reader("eng", Limits(), 1)) as reader:
        for seed in range(count):
            scan, truth, stored = (folder / f"{seed}.{end}" for end in ("jpg", "json", "json.gz"))
            if not truth.exists():
                made = specimen(seed)
                made.image.save(scan, quality=75)
                _write(truth, json.dumps([made.category, made.rare, made.text]).encode())
            (page,) = read_pages(scan)
            assert isinstance(page, RawPage)
            geometry = aligner.find(page)
            if not stored.exists() or Reading.decode(stored.read_bytes()).geometry != geometry:
                outcome = reader.read(scan, 1, geometry).result()
                if isinstance(outcome, BadFile):
                    outcome = Reading([], geometry, "ocr")
                _write(stored, outcome.encode())
            category, rare, written = json.loads(truth.read_bytes())
            yield Trial(category, rare, written, Reading.decode(stored.read_bytes()).text)


def look_for(archive: Archive, trials: Sequence[Trial]) -> Iterator[bool]:
    """Whether each page's rare words put it in the top 3, in a collection made for the purpose.

    Three wrong pages stand in for the matches by description, which is the worst that those can be.
    """
    index = archive.index(f"evaluation-{uuid4().hex}")
    ids = [page_id("specimen", seed) for seed in range(len(trials))]
    wrong = {page_id("wrong", place): 0.0 for place in range(TOP)}
    try:
        index.ensure(has_tower=False)
        index.upsert(
            (page, {"look": np.ones(128)}, fields.of_text(trial.read))
            for page, trial in zip(ids, trials, strict=True)
        )
        for page, trial in zip(ids, trials, strict=True):
            matcher = Matcher(index, Query.parse(" ".join(trial.rare)), Filters(), TOP)
            yield any(each.page == page for each in islice(rank(matcher, lambda: wrong), TOP))
    finally:
        index.drop()


def _write(path: Path, data: bytes) -> None:
    partial = path.with_suffix(".partial")
    partial.write_bytes(data)
    partial.replace(path)
