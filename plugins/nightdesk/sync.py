"""Makes the index equal to the catalog. Nothing else writes points."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING

from sqlalchemy import Connection, delete, select

from nightdesk import models
from nightdesk.archive import Archive
from nightdesk.catalog import chunked
from nightdesk.catalog.tables import AnalysisState, analyses, changes, pages, scans
from nightdesk.ids import folders_of, page_id

if TYPE_CHECKING:
    from nightdesk.index import Payload, Vectors

_VECTORS = ("look", "tower")


def sync(archive: Archive, documents: Iterable[str] | None = None) -> None:
    """Work off the noted changes: those of `documents`, else all. Safe beside any other writer."""
    oldest = select(changes).order_by(changes.c.id).limit(1000)
    queries = (
        [oldest]
        if documents is None
        else [oldest.where(changes.c.document.in_(chunk)) for chunk in chunked(documents)]
    )
    for query in queries:
        while True:
            with archive.catalog.read() as db:
                noted, versions = db.execute(query).all(), models.live(db)
            if not noted:
                break
            changed = list({change.document for change in noted})
            renewed = {change.document for change in noted if change.vectors}
            for version in versions:
                _send(archive, version, changed, renewed)
            with archive.catalog.write() as db:
                db.execute(delete(changes).where(changes.c.id.in_([row.id for row in noted])))


def payloads(db: Connection, model: str, documents: list[str]) -> dict[str, "Payload"]:
    """What the index should hold for these documents, by page id."""
    held_by = defaultdict(list)
    holders = select(scans.c.document, scans.c.key, scans.c.date).order_by(scans.c.key)
    for document, key, date in db.execute(holders.where(scans.c.document.in_(documents))):
        scan = {"key": key, "folders": folders_of(key), "date": int(date.timestamp())}
        held_by[document].append(scan)
    fields = pages.c["document", "number", "category", "confidence", "unsure", "blank"]
    rows = select(pages.c.id, *fields).where(pages.c.model == model)
    return {
        row.id: dict(zip(fields.keys(), row[1:], strict=True), scans=held_by[row.document])
        for row in db.execute(rows.where(pages.c.document.in_(documents)))
    }


def _send(archive: Archive, model: str, documents: list[str], renewed: Collection[str]) -> None:
    """Repeats until the catalog has held still, lest this undo a quicker writer's newer points."""
    index, sent = archive.index(model), None
    while True:
        with archive.catalog.read() as db:
            wanted = payloads(db, model, documents)
        if wanted == sent:
            return
        held = dict(index.payloads(documents))
        whole = {p: v for p, v in wanted.items() if p not in held or v["document"] in renewed}
        index.delete(held.keys() - wanted.keys())
        if whole:
            index.upsert(_points(archive, model, whole))
        index.overwrite_payloads(
            {p: v for p, v in wanted.items() if p not in whole and v != held[p]}
        )
        sent, renewed = wanted, ()


def _points(
    archive: Archive, model: str, wanted: dict[str, "Payload"]
) -> Iterator[tuple[str, "Vectors", "Payload"]]:
    from nightdesk import results  # Brings pandas, which a correction can do without.

    published = select(analyses.c.id).where(
        analyses.c.model == model,
        analyses.c.state == AnalysisState.PUBLISHED,
        analyses.c.document.in_({payload["document"] for payload in wanted.values()}),
    )
    with archive.catalog.read() as db:
        ids = db.scalars(published).all()
    for frame in results.read(archive, ids, _VECTORS):
        for row in frame.to_dict("records"):
            if (page := page_id(row["document"], row["number"])) in wanted:
                yield page, {name: row[name] for name in _VECTORS if name in row}, wanted[page]
