"""Compares the inbox with the catalog, which is how late arrivals and changed bytes are found."""

import logging
from collections.abc import Iterable, Iterator
from datetime import datetime

from sqlalchemy import Connection, Row, bindparam, delete, insert, select, update

from nightdesk.archive import Archive
from nightdesk.bucket import Entry
from nightdesk.catalog import chunked
from nightdesk.catalog.documents import settle
from nightdesk.catalog.leases import lease
from nightdesk.catalog.tables import ScanState, listings, now, scans
from nightdesk.errors import RunFailed
from nightdesk.ids import folder_of
from nightdesk_ml.litter import is_litter

log = logging.getLogger(__name__)
LISTING = "listing"
"""The lease that is held while the catalog catches up with the inbox, or is summed."""
_GONE = 0


def last_listing(db: Connection) -> Row | None:
    return db.execute(select(listings).order_by(listings.c.id.desc()).limit(1)).first()


class Comparison:
    """Of the inbox with the catalog as it stood when this was made."""

    def __init__(self, archive: Archive) -> None:
        self._inbox, self.listed = archive.inbox, 0
        stored = select(*scans.c["key", "etag", "size", "modified", "missing"])
        with archive.catalog.read() as db:
            self._unseen = {
                key: _GONE if missing else hash(tuple(marks))
                for key, *marks, missing in db.execute(stored.execution_options(yield_per=10_000))
            }

    def arrivals(self) -> Iterator[tuple[Entry, bool]]:
        """Streams the listing. Yields what is new or changed, and whether its key is known."""
        for entry in self._inbox.entries():
            self.listed += 1
            marks = self._unseen.pop(entry.key, None)
            if marks != hash((entry.etag, entry.size, entry.modified)):
                yield entry, marks is not None

    def departures(self) -> list[str]:
        """Only once `arrivals` has run to its end."""
        return [key for key, marks in self._unseen.items() if marks != _GONE]


def list_inbox(archive: Archive, unless_since: datetime | None = None) -> None:
    """A listing begun after `unless_since` will do: 365 nights of a backfill share one."""
    with lease(archive.catalog, LISTING):
        with archive.catalog.read() as db:
            last = last_listing(db)
        if unless_since and last and last.listed is not None and last.started > unless_since:
            log.info("Using the listing of %s", last.started)
            return
        comparison, started = Comparison(archive), now()
        for chunk in chunked(comparison.arrivals(), 5000):
            _note_arrivals(archive, chunk, started)
        gone, listed = comparison.departures(), comparison.listed
        if gone and not listed:
            raise RunFailed(
                f"The inbox lists nothing, yet the catalog knows {len(gone):,} scans in it. "
                "Nothing was marked missing. Check the object store's disk and "
                "NIGHTDESK_INBOX_BUCKET. If it was emptied on purpose, add any scan and run again."
            )
        for keys in chunked(gone):
            with archive.catalog.write() as db:
                _record(db, started, None)
                db.execute(update(scans).where(scans.c.key.in_(keys)).values(missing=True))
                _settle_copies(db, keys)
        with archive.catalog.write() as db:
            _record(db, started, listed)
        log.info("Listed %d objects; %d have left the inbox", listed, len(gone))


def _note_arrivals(archive: Archive, arrivals: list[tuple[Entry, bool]], started: datetime) -> None:
    new, changed = [], []
    for entry, known in arrivals:
        state = ScanState.IGNORED if is_litter(entry.key) else ScanState.WAITING
        row = {"etag": entry.etag, "size": entry.size, "modified": entry.modified, "state": state}
        if not known:
            new.append(
                row | {"key": entry.key, "folder": folder_of(entry.key), "date": entry.modified}
            )
        else:
            changed.append(
                row | {"scan": entry.key, "missing": False, "content": None, "reason": None}
            )
    with archive.catalog.write() as db:
        _record(db, started, None)
        if new:
            db.execute(insert(scans), new)
        if changed:
            db.execute(update(scans).where(scans.c.key == bindparam("scan")), changed)
            _settle_copies(db, [str(row["scan"]) for row in changed])


def _settle_copies(db: Connection, keys: Iterable[str]) -> None:
    """When the indexed copy of a document changes or leaves, a duplicate takes its place."""
    shown = select(scans.c.document).where(scans.c.document.is_not(None))
    for chunk in chunked(keys):
        settle(db, set(db.scalars(shown.where(scans.c.key.in_(chunk)))))


def _record(db: Connection, started: datetime, listed: int | None) -> None:
    db.execute(delete(listings))
    db.execute(insert(listings).values(started=started, listed=listed))
