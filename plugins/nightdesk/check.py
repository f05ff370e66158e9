"""Compares the inbox, the catalog, the work bucket and the index, and mends what differs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from sqlalchemy import Row, select

from nightdesk import models, search
from nightdesk.archive import Archive
from nightdesk.catalog import chunked
from nightdesk.catalog.changes import note
from nightdesk.catalog.documents import reopen
from nightdesk.catalog.leases import lease
from nightdesk.catalog.tables import AnalysisState, analyses, pages, parts, scans
from nightdesk.errors import IndexLost, NotFound
from nightdesk.ids import page_id, thumbnail_key
from nightdesk.ingest.listing import Comparison, list_inbox
from nightdesk.ingest.report import Sum
from nightdesk.originals import original_file
from nightdesk.sweep import SWEEP
from nightdesk.sync import payloads, sync
from nightdesk.text import store as text_store
from nightdesk_ml.errors import BadFile


@dataclass(frozen=True)
class Difference:
    """`items` are the keys or ids that differ in this way."""

    what: str
    items: Sequence[str]
    mend: Callable[[], object]

    def __str__(self) -> str:
        return f"{self.what}: {len(self.items):,}, such as {min(self.items)!r}"


def check(archive: Archive, inbox: bool = True) -> Iterator[Difference]:
    """Each store is looked at only when its turn comes, so mending one can precede the next."""
    for store in [_inbox] * inbox + [_work_bucket, _index]:
        yield from (difference for difference in store(archive) if difference.items)


def rebuild_index(archive: Archive, version: str) -> None:
    """From nothing, with no model run. If this is cut short, the next run completes it."""
    archive.index(version).drop()
    models.ensure_collection(archive, version)
    sync(archive)


def _inbox(archive: Archive) -> Iterator[Difference]:
    comparison, relist = Comparison(archive), partial(list_inbox, archive)
    arrived = [entry.key for entry, _ in comparison.arrivals()]
    yield Difference("Scans that are new or changed since the last listing", arrived, relist)
    yield Difference("Scans that have left the inbox unnoticed", comparison.departures(), relist)
    with archive.catalog.read() as db:
        total = Sum.count(db)
    yield Difference("Sums that are off", [] if total.holds else [str(total)], relist)


def _work_bucket(archive: Archive) -> Iterator[Difference]:
    # An object is announced before it is written, and published after. So what must exist is
    # read before the listing and what may exist after it, and a running night raises no alarm.
    published = analyses.c.state == AnalysisState.PUBLISHED
    files = select(parts.c.file, analyses.c.document).join(
        analyses, analyses.c.id == parts.c.analysis
    )
    with lease(archive.catalog, SWEEP):
        with archive.catalog.read() as db:
            versions = models.live(db)
            needed = db.execute(files.where(published)).all()
            shown = db.execute(select(*pages.c["model", "document", "number"])).all()
        held = {e.key for top in ("results/", "thumbnails/") for e in archive.work.entries(top)}
        lost = {document for file, document in needed if file not in held}
        undrawn = {key: page for page in shown if (key := thumbnail_key(*page)) not in held}
        with archive.catalog.read() as db:
            held -= set(db.scalars(select(parts.c.file)))
            for *owner, count in db.execute(select(*analyses.c["model", "document", "page_count"])):
                held.difference_update(thumbnail_key(*owner, n + 1) for n in range(count))  # type: ignore[call-arg]
        unread, stray_text = text_store.audit(archive)
        held.update(stray_text)
    yield Difference(
        "Pages whose text is lost", unread, partial(text_store.give_up, archive, unread)
    )
    unstored = [
        version for version in versions if not archive.work.stat(models.stored_key(version))
    ]
    yield Difference(
        "Models lost from the work bucket", unstored, partial(_store, archive, unstored)
    )
    yield Difference(
        "Thumbnails that are lost",
        list(undrawn),
        partial(_redraw, archive, undrawn.values()),
    )
    yield Difference(
        "Documents whose results are lost", list(lost), partial(_reopen, archive, lost)
    )
    yield Difference(
        "Objects that belong to nothing", list(held), partial(archive.work.delete, held)
    )


def _index(archive: Archive) -> Iterator[Difference]:
    with archive.catalog.read() as db:
        versions = models.live(db)
    for version in versions:
        index = archive.index(version)
        try:
            points = {page: payload.get("document", "") for page, payload in index.payloads()}
        except IndexLost:
            rebuild = partial(rebuild_index, archive, version)
            yield Difference("Collections that are lost or damaged", [index.name], rebuild)
            continue
        with archive.catalog.read() as db:
            known = set(db.scalars(select(pages.c.document).where(pages.c.model == version)))
        foreign = [page for page, document in points.items() if not document]
        yield Difference("Points that are not pages", foreign, partial(index.delete, foreign))
        wrong = _wrong_documents(archive, version, (known | set(points.values())) - {""})
        yield Difference(
            "Documents that differ in the index", wrong, partial(_resend, archive, wrong)
        )


def _wrong_documents(archive: Archive, version: str, documents: set[str]) -> list[str]:
    wrong = set()
    for chunk in chunked(documents):
        with archive.catalog.read() as db:
            wanted = payloads(db, version, chunk)
        held = dict(archive.index(version).payloads(chunk))
        wrong |= {
            p["document"]
            for page, p in (held | wanted).items()
            if held.get(page) != wanted.get(page)
        }
    return list(wrong)


def _store(archive: Archive, versions: list[str]) -> None:
    for version in versions:
        archive.work.put(models.stored_key(version), models.bundle(archive, version).pack())


def _redraw(archive: Archive, undrawn: Iterable[Row]) -> None:
    """From the original and the stored geometry. With no original, the difference remains."""
    from nightdesk_ml.align import straighten
    from nightdesk_ml.guard import render
    from nightdesk_ml.preparation import THUMBNAIL_SIDE, thumbnail

    for model, document, number in undrawn:
        with archive.catalog.read() as db:
            found = search.hits(db, model, {page_id(document, number): None})
        for hit in found:
            with suppress(NotFound, BadFile), original_file(archive, document) as path:
                page = render(path, number, 4 * THUMBNAIL_SIDE, archive.settings.limits)
                archive.work.put(hit.thumbnail, thumbnail(straighten(page.pixels, hit.geometry)))


def _reopen(archive: Archive, documents: set[str]) -> None:
    """Those with no original keep their pages, which nothing could make again."""
    for chunk in chunked(documents):
        with archive.catalog.write() as db:
            present = select(scans.c.content).where(scans.c.content.in_(chunk), ~scans.c.missing)
            reopen(db, set(db.scalars(present)))
    sync(archive, documents)


def _resend(archive: Archive, documents: list[str]) -> None:
    with archive.catalog.read() as db:
        wanted, by_age = set(documents), select(analyses.c.document).order_by(analyses.c.created)
        in_file_order = dict.fromkeys(each for each in db.scalars(by_age) if each in wanted)
    with archive.catalog.write() as db:
        note(db, in_file_order | dict.fromkeys(documents))
    sync(archive)
