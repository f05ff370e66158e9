"""Saves and undoes what staff decide. The catalog has it first, and the index follows."""

import logging
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, bindparam, func, insert, select, update

from nightdesk import labels, models
from nightdesk.accounts import Role, User, require
from nightdesk.archive import Archive
from nightdesk.catalog import chunked
from nightdesk.catalog.tables import now, pages
from nightdesk.catalog.teaching_tables import corrections
from nightdesk.errors import NotFound, Outage, RunFailed
from nightdesk.search import Hit
from nightdesk.sync import sync
from nightdesk.teaching import audit, categories

log = logging.getLogger(__name__)
_ROWS_RECALLED = 20_000


@dataclass(frozen=True)
class Correction:
    decision: str
    category: str
    author: str
    created: datetime
    undone: datetime | None


@dataclass(frozen=True)
class Decision:
    """What one click saved. A labelled document counts as one of its `pages`."""

    id: str
    author: str
    created: datetime
    pages: int
    categories: tuple[str, ...]


def correct(archive: Archive, user: User, wanted: Mapping[str, str]) -> str:
    """Give each page its category, all or none. Returns the decision, for `undo`."""
    return _save(archive, user, wanted, rejects=False)


def reject(archive: Archive, user: User, pages: Iterable[str], category: str) -> str:
    """These pages are not of the category. They are offered for it no more, and a refit learns."""
    return _save(archive, user, dict.fromkeys(pages, category), rejects=True)


def undo(archive: Archive, user: User, decision: str, pages: Collection[str] | None = None) -> int:
    """Take a decision back, for these pages or all, so that what held before holds again."""
    require(user, Role.REVIEWER)
    standing = select(corrections).where(
        corrections.c.decision == decision, corrections.c.undone.is_(None)
    )
    with archive.catalog.write() as db:
        rows = [r for r in db.execute(standing) if pages is None or r.page in (None, *pages)]
        if rows:
            withdraw = update(corrections).where(corrections.c.id == bindparam("row"))
            ids = [{"row": row.id} for row in rows]
            db.execute(withdraw.values(undone=now(), undone_by=user.name), ids)
        documents = {row.document for row in rows}
        labels.apply_corrections(archive, db, documents)
    _send(archive, documents)
    return len(rows)


def label_documents(archive: Archive, author: str, folders: Mapping[str, str]) -> dict[str, str]:
    """Put every page of each document, analysed or not, in the category that its folder names.

    A category is made if it is new. A label that a document was given before is not given again,
    so a second upload overrules nothing that staff have decided since. Returns each folder's
    category.
    """
    shipped = categories.shipped_names(archive)
    with archive.catalog.write() as db:
        names = {
            folder: categories.find_or_create(db, shipped, folder).name
            for folder in sorted(set(folders.values()))
        }
    given = select(corrections.c.document, corrections.c.category).order_by(corrections.c.id)
    for chunk in chunked(folders):
        with archive.catalog.write() as db:
            whole = corrections.c.document.in_(chunk), corrections.c.page.is_(None)
            last = dict(db.execute(given.where(*whole)).all())
            new = [each for each in chunk if last.get(each) != names[folders[each]]]
            rows = [
                {"decision": uuid4().hex, "document": each, "category": names[folders[each]]}
                for each in new
            ]
            _insert(db, rows, author, rejects=False)
            labels.apply_corrections(archive, db, new)
    _send(archive, folders)
    return names


def history(archive: Archive, page: Hit) -> list[Correction]:
    """Newest first."""
    its = (corrections.c.page == page.id) | corrections.c.page.is_(None)
    query = (
        select(*corrections.c["decision", "category", "author", "created", "undone"])
        .where(corrections.c.document == page.document, its, ~corrections.c.rejects)
        .order_by(corrections.c.id.desc())
    )
    with archive.catalog.read() as db:
        return [Correction(*row) for row in db.execute(query)]


def recent(archive: Archive, limit: int, author: str | None = None) -> list[Decision]:
    """The last corrections that still stand, newest first."""
    standing = select(corrections).where(corrections.c.undone.is_(None), ~corrections.c.rejects)
    if author is not None:
        standing = standing.where(corrections.c.author == author)
    last = standing.order_by(corrections.c.id.desc()).limit(_ROWS_RECALLED).subquery()
    names = func.aggregate_strings(last.c.category, "/")
    grouped = select(last.c.decision, last.c.author, last.c.created, func.count(), names)
    grouped = grouped.group_by(*last.c["decision", "author", "created"])
    with archive.catalog.read() as db:
        rows = db.execute(grouped.order_by(func.max(last.c.id).desc()).limit(limit)).all()
    return [Decision(*row[:4], tuple(sorted(set(row[4].split("/"))))) for row in rows]


def _save(archive: Archive, user: User, wanted: Mapping[str, str], rejects: bool) -> str:
    require(user, Role.REVIEWER)
    shipped, decision = categories.shipped_names(archive), uuid4().hex
    with archive.catalog.write() as db:
        found = categories.known(db, shipped)
        for name in set(wanted.values()):
            categories.use(db, found, name)
        documents = _documents_of(db, wanted)
        rows = [
            {"decision": decision, "document": documents[page], "page": page, "category": name}
            for page, name in wanted.items()
        ]
        if not rejects:
            audit.note_guesses(db, wanted)
        _insert(db, rows, user.name, rejects)
        labels.apply_corrections(archive, db, set(documents.values()))
    _send(archive, documents.values())
    return decision


def _documents_of(db: Connection, ids: Collection[str]) -> dict[str, str]:
    query = select(pages.c.id, pages.c.document).where(pages.c.model == models.active(db))
    found = {
        page: document
        for chunk in chunked(ids)
        for page, document in db.execute(query.where(pages.c.id.in_(chunk)))
    }
    if len(found) < len(ids):
        raise NotFound(
            "Nothing was saved, because a page has left the archive: its scan was replaced or "
            "erased. Reload, and choose again."
        )
    return found


def _insert(db: Connection, rows: list[dict[str, Any]], author: str, rejects: bool) -> None:
    if rows:
        db.execute(insert(corrections).values(author=author, created=now(), rejects=rejects), rows)


def _send(archive: Archive, documents: Iterable[str]) -> None:
    try:
        sync(archive, set(documents))
    except (Outage, RunFailed) as error:
        log.warning("Saved, and the index will learn of it in the next run. %s", error)
