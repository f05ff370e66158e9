"""Brings a batch's documents to disk a little ahead of the models, each only if it is needed."""

import hashlib
import logging
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from uuid import uuid4

from sqlalchemy import Row, bindparam, update

from nightdesk.archive import Archive
from nightdesk.bucket import Refused
from nightdesk.catalog import chunked
from nightdesk.catalog.tables import scans
from nightdesk.errors import NotFound, Outage

log = logging.getLogger(__name__)
_GROUP, _THREADS = 8, 4


@dataclass(frozen=True)
class Fetched:
    scan: Row
    path: Path
    document: str
    date: datetime


@dataclass
class Fetcher:
    """`is_done` says which of some documents need no analysis."""

    archive: Archive
    folder: Path
    is_done: Callable[[Collection[str]], set[str]]
    outages: list[Outage] = field(default_factory=list)
    """One object that the store cannot serve must not hold up the rest of its batch."""

    def documents(self, wanted: Sequence[Row]) -> Iterator[Fetched]:
        seen: set[str] = set()
        ahead: deque[Future[list[Fetched]]] = deque()
        with ThreadPoolExecutor(_THREADS) as pool:
            groups = (pool.submit(self._fetch, group) for group in chunked(wanted, _GROUP))
            while True:
                while len(ahead) < _THREADS and (future := next(groups, None)):
                    ahead.append(future)
                if not ahead:
                    return
                group = ahead.popleft().result()
                seen |= self.is_done([each.document for each in group])
                for each in group:
                    if each.document in seen:
                        each.path.unlink()
                    else:
                        seen.add(each.document)
                        yield each

    def _fetch(self, group: list[Row]) -> list[Fetched]:
        fetched, failures, unanswered = [], [], 0
        for scan in group:
            try:
                fetched.append(self._download(scan))
            except NotFound:
                log.info("%r has left the inbox since it was listed", scan.key)
            except Outage as outage:
                log.warning("%r could not be fetched: %s", scan.key, outage)
                failures.append(Outage(f"{scan.key!r} could not be fetched. {outage}"))
                unanswered += not isinstance(outage, Refused)
        if unanswered == _GROUP:
            raise failures[0]
        self.outages += failures
        self._record(fetched)
        return fetched

    def _download(self, scan: Row) -> Fetched:
        path, digest = self.folder / uuid4().hex, hashlib.sha256()
        # A known scan must still have its bytes. The next listing takes up new ones.
        etag = scan.etag if scan.content else None
        with self.archive.inbox.open(scan.key, etag) as download, path.open("wb") as file:
            for chunk in download.chunks:
                digest.update(chunk)
                file.write(chunk)
        return Fetched(scan, path, digest.hexdigest(), download.date)

    def _record(self, fetched: list[Fetched]) -> None:
        rows = [
            {"scan": f.scan.key, "listed": f.scan.etag, "content": f.document, "date": f.date}
            for f in fetched
            if not f.scan.content
        ]
        if rows:
            unchanged = scans.c.key == bindparam("scan"), scans.c.etag == bindparam("listed")
            with self.archive.catalog.write() as db:
                db.execute(update(scans).where(*unchanged), rows)
