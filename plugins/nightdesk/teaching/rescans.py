"""Finds other scans of the same sheet: vectors propose, and the pictures decide.

Pages are only ever shown together. None is removed, or hidden from search, for being alike.
"""

import time
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from sqlalchemy import delete, insert, select

from nightdesk import search
from nightdesk.archive import Archive
from nightdesk.catalog.tables import pages
from nightdesk.catalog.teaching_tables import comparisons
from nightdesk.errors import NotFound
from nightdesk.filters import Filters
from nightdesk.originals import original_file
from nightdesk.search import Hit
from nightdesk.teaching.vectors import vectors
from nightdesk_ml.align import straighten
from nightdesk_ml.errors import BadFile
from nightdesk_ml.guard import render
from nightdesk_ml.office.rescans import SAME, SIDE, mismatch
from nightdesk_ml.records import Pixels

ALIKE = 0.88
"""The cosine of two search vectors from which their pictures are compared."""
CANDIDATES = 20


def of(archive: Archive, page: Hit, seconds: float = 4) -> list[Hit]:
    """The page's rescans. Candidates that there is no time for are compared at the next call."""
    if page.blank:
        return []
    near = search.similar(archive, page, Filters(), CANDIDATES)
    judge = _Judge(archive, seconds)
    return [hit for hit in near if (hit.score or 0) >= ALIKE and judge.same(page, hit)]


def together(archive: Archive, hits: Sequence[Hit], seconds: float = 2) -> list[list[Hit]]:
    """The same pages in the same order, but with each rescan beside the first of its sheet."""
    looks = vectors(archive, hits[0].model, [hit.id for hit in hits]) if hits else {}
    known = [place for place, hit in enumerate(hits) if hit.id in looks]
    firsts, judge = list(range(len(hits))), _Judge(archive, seconds)
    if known:
        matrix = np.array([looks[hits[place].id] for place in known])
        cosines = np.triu(matrix @ matrix.T, 1)
        pairs = np.argwhere(cosines >= ALIKE)[np.argsort(-cosines[cosines >= ALIKE])]
        for one, other in np.take(known, pairs[: len(hits)]).tolist():
            first, later = sorted((firsts[one], firsts[other]))
            if first != later and judge.same(hits[one], hits[other]):
                firsts = [first if each == later else each for each in firsts]
    return [
        [hit for hit, its in zip(hits, firsts, strict=True) if its == first]
        for first in sorted(set(firsts))
    ]


class _Judge:
    """Compares pages until its time is up. The catalog remembers each answer."""

    def __init__(self, archive: Archive, seconds: float) -> None:
        self._archive, self._until = archive, time.monotonic() + seconds
        self._picture = lru_cache(maxsize=16)(self._draw)

    def same(self, one: Hit, other: Hit) -> bool:
        first, second = sorted((one, other), key=lambda hit: hit.id)
        pair = comparisons.c.first == first.id, comparisons.c.second == second.id
        with self._archive.catalog.read() as db:
            same = db.scalar(select(comparisons.c.same).where(*pair))
        if same is not None or one.blank or other.blank or time.monotonic() > self._until:
            return bool(same)
        try:
            same = mismatch(self._picture(first), self._picture(second)) <= SAME
        except (NotFound, BadFile):  # A thumbnail is too small to show a changed figure.
            return False
        row = {"first": first.id, "second": second.id, "same": same}
        row |= {"first_document": first.document, "second_document": second.document}
        both = select(pages.c.id).where(
            pages.c.model == one.model, pages.c.id.in_([one.id, other.id])
        )
        with self._archive.catalog.write() as db:
            if len(db.scalars(both).all()) == 2:  # Else one was forgotten meanwhile.
                db.execute(delete(comparisons).where(*pair))
                db.execute(insert(comparisons), row)
        return same

    def _draw(self, page: Hit) -> Pixels:
        side = 2 * SIDE if page.geometry.corners else SIDE
        with original_file(self._archive, page.document) as path:
            pixels = render(path, page.page, side, self._archive.settings.limits).pixels
        return straighten(pixels, page.geometry, SIDE)
