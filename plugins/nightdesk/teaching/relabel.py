"""Brings every page of a model in line with the current edition, from its stored results."""

import logging
from collections.abc import Collection
from itertools import chain

from sqlalchemy import update

from nightdesk import labels
from nightdesk.archive import Archive
from nightdesk.catalog import chunked
from nightdesk.catalog.teaching_tables import editions
from nightdesk.labels import Heads
from nightdesk.teaching import stored
from nightdesk.teaching.editions import is_behind

log = logging.getLogger(__name__)
_DOCUMENTS_AT_ONCE = 2000


class _Superseded(Exception):
    """The rules have changed again."""


def relabel(archive: Archive, model: str) -> int:
    """Returns how many pages changed; `sync` then tells the index.

    It need not look at what is published after it starts, since `publish` checks the edition.
    """
    changed = 0
    while True:
        with archive.catalog.read() as db:
            if not is_behind(db, model):
                return changed
        heads = Heads.load(archive, model)
        try:
            for some in chunked(
                chain.from_iterable(stored.files(archive, model)), _DOCUMENTS_AT_ONCE
            ):
                changed += _relabel(archive, heads, set(some))
        except _Superseded:
            continue
        with archive.catalog.write() as db:
            done = {"applied": heads.edition.number, "error": None}
            db.execute(update(editions).where(editions.c.model == model).values(done))
        log.info("Relabelled the pages of model %s: %d changed", model, changed)


def _relabel(archive: Archive, heads: Heads, documents: Collection[str]) -> int:
    """A brief transaction for each file."""
    changed, model = 0, heads.edition.model
    for frame in stored.read(archive, model, documents, heads.columns):
        verdicts = dict(zip(frame["id"], heads.verdicts(frame), strict=True))
        read = dict(zip(frame["analysis"], frame["document"], strict=True))
        with archive.catalog.write() as db:
            if not heads.is_current(db):
                raise _Superseded
            still = stored.published(db, model, read.values()).intersection(read)
            rows = labels.labelled(db, model, [read[analysis] for analysis in still])
            judged = [(row, verdicts[row.id]) for row in rows if row.id in verdicts]
            changed += labels.rewrite(db, judged, heads.threshold)
    return changed
