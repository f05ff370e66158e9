"""Which pages a run is to read."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, Row, Text, cast, exists, or_, select, update

from nightdesk import models
from nightdesk.archive import Archive
from nightdesk.catalog import chunked
from nightdesk.catalog.tables import pages, scans
from nightdesk.catalog.text_tables import readings
from nightdesk.filters import starts_with
from nightdesk.ingest.runs import Request
from nightdesk.text.progress import DUE, HAS_ORIGINAL, WITH_READINGS


def to_redo(archive: Archive, request: Request, asked: datetime) -> Sequence[str]:
    """The pages that `redo` asks for and that were last tried before it was `asked`."""
    if request.redo == "missing":
        return []
    conditions = [~DUE, HAS_ORIGINAL, readings.c.tried < asked, *_in_scope(request)]
    if request.redo == "stale":
        realigned = cast(readings.c.geometry, Text) != cast(pages.c.geometry, Text)
        other_languages = readings.c.languages != archive.settings.languages
        conditions.append(or_(readings.c.error.is_not(None), other_languages, realigned))
    with archive.catalog.read() as db:
        ids = select(pages.c.id).select_from(WITH_READINGS).where(*conditions)
        return db.scalars(ids.where(pages.c.model == models.active(db))).all()


def reopen(archive: Archive, ids: Sequence[str]) -> None:
    """Any run then reads them, and until it does they keep their text."""
    for chunk in chunked(ids):
        with archive.catalog.write() as db:
            db.execute(update(readings).where(readings.c.page.in_(chunk)).values(due=True))


def waiting(archive: Archive, request: Request, limit: int | None) -> Sequence[Row]:
    """Newest first, with a document's pages together."""
    query = (
        select(*pages.c["id", "document", "number", "geometry"])
        .select_from(WITH_READINGS)
        .where(DUE, HAS_ORIGINAL, *_in_scope(request))
        .order_by(pages.c.date.desc(), pages.c.document.desc(), pages.c.number)
    )
    with archive.catalog.read() as db:
        return db.execute(query.where(pages.c.model == models.active(db)).limit(limit)).all()


def _in_scope(request: Request) -> list[ColumnElement[bool]]:
    conditions = [starts_with(scans.c.key, request.prefix)] if request.prefix else []
    if request.start and request.end:
        conditions += [scans.c.modified >= request.start, scans.c.modified < request.end]
    return [exists().where(scans.c.document == pages.c.document, *conditions)] if conditions else []
