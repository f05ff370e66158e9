"""A random sample of sure pages, whose review measures the heads on the office's own papers."""

from collections.abc import Iterable
from datetime import timedelta
from math import ceil
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, Row, Select, func, insert, select, update

from nightdesk import models
from nightdesk.archive import Archive
from nightdesk.catalog import chunked
from nightdesk.catalog.tables import now, pages
from nightdesk.catalog.teaching_tables import audits

SIZE, LARGEST_SHARE = 20, 0.1
EVERY = timedelta(hours=20)


def sample(
    db: Connection, model: str, size: int, start: str, *which: ColumnElement[bool]
) -> list[Row]:
    """The id and document of uncorrected pages. Ids are hashes, so any run of them is random."""
    query = select(pages.c.id, pages.c.document).order_by(pages.c.id)
    query = query.where(pages.c.model == model, ~pages.c.corrected, *which)
    found = list(db.execute(query.where(pages.c.id >= start).limit(size)))
    return found + list(db.execute(query.where(pages.c.id < start).limit(size - len(found))))


def pending(model: str) -> Select[str]:
    """The drawn pages that are still sure, and that nobody has reviewed."""
    drawn = pages.c.model == model, pages.c.id.in_(select(audits.c.page))
    return select(pages.c.id).where(*drawn, ~pages.c.unsure, ~pages.c.corrected)


def top_up(archive: Archive) -> None:
    """Once a day, so that a clerk can finish the queue."""
    lately = select(audits.c.page).where(audits.c.drawn > now() - EVERY).limit(1)
    with archive.catalog.read() as db:
        if db.scalar(lately):
            return
        model = models.active(db)
        sure = select(pages.c.id).where(pages.c.model == model, ~pages.c.unsure)
        enough = sure.limit(round(SIZE / LARGEST_SHARE)).subquery()
        size = ceil(
            LARGEST_SHARE * db.execute(select(func.count()).select_from(enough)).scalar_one()
        )
        size -= len(db.scalars(pending(model)).all())
        new = ~pages.c.unsure, pages.c.id.not_in(select(audits.c.page))
        drawn = sample(db, model, size, str(uuid4()), *new) if size > 0 else []
    if drawn:
        with archive.catalog.write() as db:
            if not db.scalar(lately):
                rows = [{"page": page, "document": document} for page, document in drawn]
                db.execute(insert(audits).values(drawn=now()), rows)


def note_guesses(db: Connection, ids: Iterable[str]) -> None:
    """Call before these pages are corrected, since a refit soon teaches the heads the answers."""
    model = models.active(db)
    for chunk in chunked(ids):
        drawn = pending(model).add_columns(pages.c.category).where(pages.c.id.in_(chunk))
        for page, guess in db.execute(drawn).all():
            db.execute(update(audits).where(audits.c.page == page).values(guess=guess))
