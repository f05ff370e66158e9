"""Which model the archive uses, kept in the work bucket so that an upgrade does not change it."""

import logging
from contextlib import suppress

from sqlalchemy import Connection, Select, exists, func, insert, select, update

from nightdesk.archive import Archive
from nightdesk.catalog.changes import note_all
from nightdesk.catalog.tables import AnalysisState, ModelState, analyses, changes, models
from nightdesk.errors import IndexLost, Outage
from nightdesk.settings import Settings
from nightdesk.teaching.editions import is_behind
from nightdesk_ml.bundle import Bundle
from nightdesk_ml.classify.card import ModelCard
from nightdesk_ml.errors import ModelError

log = logging.getLogger(__name__)


def configured(settings: Settings) -> Bundle:
    """The model that the settings name, which the archive adopts in a `stale` run."""
    shipped = Bundle.shipped(settings.profile)
    return Bundle(settings.model or shipped.encoder, settings.aligner or shipped.aligner)


def active(db: Connection) -> str:
    """The version that search uses."""
    if version := _in_state(db, ModelState.ACTIVE):
        return version
    raise Outage("The archive has no model yet. Run `nightdesk up`.")


def upcoming(db: Connection) -> str | None:
    """The version whose collection is being filled, during a switch."""
    return _in_state(db, ModelState.NEXT)


def live(db: Connection) -> list[str]:
    """The versions that new scans go through, the active one first."""
    return [version for version in (active(db), upcoming(db)) if version]


def stored_key(version: str) -> str:
    return f"models/{version}.zip"


def bundle(archive: Archive, version: str) -> Bundle:
    folder = archive.settings.home / "models" / version
    with suppress(ModelError):
        if (unpacked := Bundle(folder / "encoder", folder / "aligner")).version == version:
            return unpacked
    return Bundle.unpack(archive.work.get(stored_key(version)), folder)


def card(archive: Archive, version: str) -> ModelCard:
    try:
        return ModelCard.read(archive.settings.home / "models" / version / "encoder")
    except ModelError:
        return bundle(archive, version).card


def prepare(archive: Archive) -> None:
    """Give an empty archive the configured model, and each live model what it needs to run."""
    with archive.catalog.read() as db:
        empty = not db.scalar(select(analyses.c.id).limit(1))
    if empty:
        adopt(archive)
        switch(archive)
    with archive.catalog.read() as db:
        versions = live(db)
    for version in versions:
        _equip(archive, version, bundle(archive, version))


def adopt(archive: Archive) -> None:
    """Begin a switch to the configured model, and give up any switch to another."""
    from nightdesk.sweep import sweep

    wanted = configured(archive.settings)
    with archive.catalog.read() as db:
        state = db.scalar(select(models.c.state).where(models.c.version == wanted.version))
    if state == ModelState.RETIRED:
        sweep(archive)
    if state in (None, ModelState.RETIRED):
        archive.work.put(stored_key(wanted.version), wanted.pack())
        _equip(archive, wanted.version, wanted)
    with archive.catalog.write() as db:
        others = models.c.state == ModelState.NEXT, models.c.version != wanted.version
        db.execute(update(models).where(*others).values(state=ModelState.RETIRED))
        if not db.scalar(select(models.c.version).where(models.c.version == wanted.version)):
            state = ModelState.NEXT if _in_state(db, ModelState.ACTIVE) else ModelState.ACTIVE
            row = {"version": wanted.version, "profile": wanted.card.profile, "state": state}
            db.execute(insert(models), row)
            log.info("Model %s (%s) is now the %s one", *row.values())


def lacking(db: Connection, version: str) -> Select[str]:
    """The searchable documents that `version` has no pages of."""
    other = analyses.alias()
    good = [(t.c.state == AnalysisState.PUBLISHED) & t.c.error.is_(None) for t in (analyses, other)]
    has = exists().where(other.c.document == analyses.c.document, other.c.model == version, good[1])
    return select(analyses.c.document).where(analyses.c.model == active(db), good[0], ~has)


def still_to_switch(db: Connection) -> int | None:
    """How many documents a switch waits for. None when no switch is under way."""
    version = upcoming(db)
    if not version:
        return None
    return db.scalar(select(func.count()).select_from(lacking(db, version).subquery()))


def switch(archive: Archive) -> None:
    """Move search to the upcoming model once its collection is complete and its head refitted."""
    with archive.catalog.read() as db:
        version = _complete(db)
    if not version:
        return
    from nightdesk.teaching.fitting import catch_up

    catch_up(archive, nightly=True, model=version)
    with archive.catalog.write() as db:
        if _complete(db) != version or is_behind(db, version):
            return
        for old, new in [
            (ModelState.ACTIVE, ModelState.RETIRED),
            (ModelState.NEXT, ModelState.ACTIVE),
        ]:
            db.execute(update(models).where(models.c.state == old).values(state=new))
        log.info("Search has moved to model %s", active(db))


def ensure_collection(archive: Archive, version: str) -> None:
    """A collection that was lost or damaged is made anew, and the next `sync` fills it."""
    index = archive.index(version)
    try:
        index.count()
    except IndexLost:
        with archive.catalog.write() as db:
            note_all(db, version)
        index.drop()
    index.ensure(card(archive, version).has_tower)


def _complete(db: Connection) -> str | None:
    """The upcoming version, if its collection is complete."""
    unsent = db.scalar(select(changes.c.id).where(changes.c.vectors).limit(1))
    return upcoming(db) if still_to_switch(db) == 0 and not unsent else None


def _equip(archive: Archive, version: str, model: Bundle) -> None:
    from nightdesk_ml.classify import fetch_tower

    fetch_tower(model.encoder, archive.settings.tower)
    ensure_collection(archive, version)


def _in_state(db: Connection, state: ModelState) -> str | None:
    return db.scalar(select(models.c.version).where(models.c.state == state))
