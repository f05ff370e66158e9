"""Erases what teaching has derived from documents that are forgotten."""

from collections.abc import Iterable
from contextlib import suppress
from uuid import uuid4

import numpy as np
from sqlalchemy import Connection, delete, select, update

from nightdesk import models
from nightdesk.archive import Archive
from nightdesk.catalog import chunked, tables
from nightdesk.catalog.leases import lease
from nightdesk.catalog.teaching_tables import Outcome, audits, comparisons, corrections, refits
from nightdesk.labels import read_head
from nightdesk.sync import sync
from nightdesk.teaching import editions
from nightdesk.teaching.refits import REFIT
from nightdesk_ml.errors import ModelError

HEADS = "heads/"
HEADS_KEPT = 5
"""For each model: the one in use, and those that can be rolled back to."""


def erase_rows(db: Connection, documents: Iterable[str]) -> None:
    """Call in the transaction that forgets the documents, and `purge_heads` after it."""
    columns = corrections.c.document, audits.c.document
    for chunk in chunked(documents):
        for column in (*columns, comparisons.c.first_document, comparisons.c.second_document):
            db.execute(delete(column.table).where(column.in_(chunk)))


def purge_heads(archive: Archive) -> None:
    """Delete the heads that are not kept, and fit the rest anew without documents that are gone."""
    from nightdesk.teaching.relabel import relabel

    with lease(archive.catalog, REFIT):
        with archive.catalog.write() as db:
            kept, versions = _keep(db), models.live(db)
        archive.work.delete({entry.key for entry in archive.work.entries(HEADS)} - kept.keys())
        for key, model in kept.items():
            with suppress(ModelError):
                _purge(archive, model, key)
        changed = sum(relabel(archive, model) for model in versions)
    if changed:
        sync(archive)


def _keep(db: Connection) -> dict[str, str]:
    """The model of each head that stays, by key."""
    versions = list(db.scalars(select(tables.models.c.version)))
    db.execute(delete(refits).where(refits.c.model.not_in(versions)))
    promoted = select(refits.c.head).where(refits.c.outcome == Outcome.PROMOTED)
    newest = promoted.order_by(refits.c.id.desc()).limit(HEADS_KEPT)
    kept = {
        key: model
        for model in versions
        for key in db.scalars(newest.where(refits.c.model == model))
        if key
    }
    db.execute(update(refits).where(refits.c.head.not_in(kept)).values(head=None))
    return kept


def _purge(archive: Archive, model: str, key: str) -> None:
    from nightdesk_ml.office.fitting import fit

    lessons, scans = read_head(archive, key).lessons, tables.scans
    with archive.catalog.read() as db:
        held = {
            document
            for chunk in chunked(set(lessons.documents.tolist()))
            for document in db.scalars(select(scans.c.document).where(scans.c.document.in_(chunk)))
        }
    staying = lessons.only(np.isin(lessons.documents, list(held)))
    if len(staying.pages) == len(lessons.pages):
        return
    successor = None
    if staying.examples.any():
        successor = new_key(model)
        archive.work.put(successor, fit(staying, models.card(archive, model).categories).pack())
    with archive.catalog.write() as db:
        if editions.current(db, model).head == key:
            editions.advance(db, [model])
        db.execute(update(refits).where(refits.c.head == key).values(head=successor))
    archive.work.delete([key])


def new_key(model: str) -> str:
    return f"{HEADS}{model}/{uuid4().hex[:12]}.npz"
