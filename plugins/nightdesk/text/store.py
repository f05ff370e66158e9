"""Each page's text and word boxes: an object in the work bucket, and its row in the catalog."""

import hashlib
import logging
import zlib
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

from sqlalchemy import Row, bindparam, delete, exists, insert, select, update

from nightdesk.archive import Archive
from nightdesk.catalog import chunked
from nightdesk.catalog.changes import note
from nightdesk.catalog.tables import AnalysisState, analyses, now, pages
from nightdesk.catalog.text_tables import readings
from nightdesk.errors import NotFound
from nightdesk_ml.errors import BadFile
from nightdesk_ml.reading.words import Reading

log = logging.getLogger(__name__)
_PREFIX = "text/"
_THREADS = 4

Outcome = tuple[Row, Reading | BadFile]
"""A row of `pages`, and what came of reading it."""


def text_key(document: str, number: int) -> str:
    return f"{_PREFIX}{document[:2]}/{document}-{number}.json.gz"


def load(archive: Archive, document: str, number: int) -> Reading | None:
    """None if the object is lost or damaged."""
    try:
        return Reading.decode(archive.work.get(text_key(document, number)))
    except (NotFound, OSError, EOFError, zlib.error):
        return None


def texts(archive: Archive, ids: Collection[str]) -> dict[str, str]:
    """By page id. A page whose text turns out to be lost is left out, and will be read again."""
    stored = select(readings).where(readings.c.page.in_(ids), readings.c.stamp.is_not(None))
    with archive.catalog.read() as db:
        rows = db.execute(stored).all()
    with ThreadPoolExecutor(_THREADS) as pool:
        loaded = list(pool.map(lambda row: load(archive, row.document, row.number), rows))
    found = {row.page: each.text for row, each in zip(rows, loaded, strict=True) if each}
    give_up(archive, [row.page for row in rows if row.page not in found])
    return found


def give_up(archive: Archive, ids: Iterable[str]) -> None:
    """These pages' objects are lost, so they are to be read again."""
    for chunk in chunked(ids):
        log.warning("The text of %d pages is lost, and will be read again", len(chunk))
        lost = update(readings).where(readings.c.page.in_(chunk)).values(stamp=None, due=True)
        with archive.catalog.write() as db:
            note(db, set(db.scalars(lost.returning(readings.c.document))))


def save(archive: Archive, outcomes: Sequence[Outcome]) -> None:
    """Hold the sweep's lease. A page that fails keeps the text that it had, if any."""
    ids = [page.id for page, _ in outcomes]
    with archive.catalog.write() as db:
        documents = {page.document for page, _ in outcomes}
        present = set(db.scalars(select(pages.c.id).where(pages.c.document.in_(documents))))
        known = set(db.scalars(select(readings.c.page).where(readings.c.page.in_(ids))))
        outcomes = [(page, outcome) for page, outcome in outcomes if page.id in present]
        new = [page for page, _ in outcomes if page.id not in known]
        if new:
            rows = [{"page": p.id, "document": p.document, "number": p.number} for p in new]
            db.execute(insert(readings).values(due=True), rows)
    changes = [{"id": page.id, **_put(archive, page, outcome)} for page, outcome in outcomes]
    done = update(readings).where(readings.c.page == bindparam("id"))
    with archive.catalog.write() as db:
        for change in changes:
            db.execute(done.values(due=False, tried=now()), change)
        note(db, documents)


def erase(archive: Archive, documents: Collection[str]) -> None:
    """The text of those documents that no model has any more. Hold the sweep's lease."""
    alive = exists().where(
        analyses.c.document == readings.c.document, analyses.c.state != AnalysisState.DEAD
    )
    with archive.catalog.read() as db:
        rows = db.execute(select(readings).where(readings.c.document.in_(documents), ~alive)).all()
    for chunk in chunked(rows):
        archive.work.delete(text_key(row.document, row.number) for row in chunk)
        with archive.catalog.write() as db:
            db.execute(delete(readings).where(readings.c.page.in_([row.page for row in chunk])))


def audit(archive: Archive) -> tuple[list[str], list[str]]:
    """The pages whose object is lost, and the keys that belong to none. Hold the sweep's lease."""
    held, lost = {entry.key for entry in archive.work.entries(_PREFIX)}, []
    with archive.catalog.read() as db:
        for row in db.execute(select(*readings.c["page", "document", "number", "stamp"])):
            key = text_key(row.document, row.number)
            if row.stamp and key not in held:
                lost.append(row.page)
            held.discard(key)
    return lost, list(held)


def _put(archive: Archive, page: Row, outcome: Reading | BadFile) -> dict[str, object]:
    if isinstance(outcome, BadFile):
        return {"error": str(outcome)}
    data = outcome.encode()
    archive.work.put(text_key(page.document, page.number), data)
    return {
        "error": None,
        "stamp": hashlib.sha256(data).hexdigest()[:12],
        "languages": archive.settings.languages,
        "geometry": asdict(outcome.geometry),
    }
