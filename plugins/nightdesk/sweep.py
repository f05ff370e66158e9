"""Erases what discarded analyses and retired models left in the stores."""

import shutil
from collections import defaultdict

from sqlalchemy import delete, exists, select

from nightdesk import results
from nightdesk.archive import Archive
from nightdesk.catalog.documents import discard
from nightdesk.catalog.leases import held, lease
from nightdesk.catalog.tables import AnalysisState, ModelState, analyses, leases, models, parts
from nightdesk.ids import thumbnail_key
from nightdesk.models import stored_key
from nightdesk.text import store

SWEEP = "sweep"
"""The lease that is held while files are erased."""
BACKUP = "backup"
"""The lease under which nothing is erased."""
_AT_ONCE = 1000


def sweep(archive: Archive) -> None:
    with archive.catalog.read() as db:
        retired = select(models.c.version).where(models.c.state == ModelState.RETIRED)
        versions = db.scalars(retired).all()
    for version in versions:
        _discard_model(archive, version)
    while _erase_some(archive):
        pass
    with archive.catalog.read() as db:
        unerased = exists().where(analyses.c.model == models.c.version)
        versions = db.scalars(retired.where(~unerased)).all() if versions else []
    for version in versions:
        archive.index(version).drop()
        archive.work.delete([stored_key(version)])
        shutil.rmtree(archive.settings.home / "models" / version, ignore_errors=True)
        with archive.catalog.write() as db:
            db.execute(delete(models).where(models.c.version == version))


def _discard_model(archive: Archive, version: str) -> None:
    """In brief transactions, so that a correction never waits for two million rows."""
    theirs = analyses.c.model == version, analyses.c.state != AnalysisState.DEAD
    some = select(analyses.c.id).where(*theirs).order_by(analyses.c.id).limit(_AT_ONCE)
    ids = [""]
    while ids:
        with archive.catalog.write() as db:
            ids = list(db.scalars(some.where(analyses.c.id > ids[-1])))
            discard(db, analyses.c.id.in_(ids))


def _erase_some(archive: Archive) -> bool:
    """The catalog's rows go last, so a sweep that is killed is finished by the next."""
    other = analyses.alias()
    alive = other.c.state != AnalysisState.DEAD
    twin = other.c.document == analyses.c.document, other.c.model == analyses.c.model
    some = select(analyses, exists().where(alive, *twin).label("replaced")).limit(_AT_ONCE)
    # A batch that is at work may still add to a dead analysis. Its own run sweeps after it.
    some = some.where(analyses.c.state == AnalysisState.DEAD, analyses.c.batch.not_in(held()))
    some = some.where(~held().where(leases.c.name == BACKUP).exists())
    with archive.catalog.read() as db:
        if not db.execute(some.limit(1)).first():
            return False
    with lease(archive.catalog, SWEEP):
        with archive.catalog.read() as db:
            dead = db.execute(some).all()
            ids = [row.id for row in dead]
            files = set(db.scalars(select(parts.c.file).where(parts.c.analysis.in_(ids))))
            staying = select(parts).join(other, other.c.id == parts.c.analysis).where(alive)
            kept = defaultdict(list)
            for analysis, file in db.execute(staying.where(parts.c.file.in_(files))):
                kept[file].append(analysis)
        if not dead:
            return False
        archive.work.delete(
            thumbnail_key(row.model, row.document, number + 1)
            for row in dead
            if not row.replaced
            for number in range(row.page_count)
        )
        store.erase(archive, {row.document for row in dead})
        archive.work.delete(files - kept.keys())
        for file, inside in kept.items():
            results.keep_only(archive, file, inside)
        with archive.catalog.write() as db:
            db.execute(delete(parts).where(parts.c.analysis.in_(ids)))
            db.execute(delete(analyses).where(analyses.c.id.in_(ids)))
    return True
