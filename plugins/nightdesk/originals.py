"""A document's original, and its pages drawn from it at any size."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

from sqlalchemy import select

from nightdesk.archive import Archive
from nightdesk.bucket import Download
from nightdesk.catalog.tables import scans
from nightdesk.errors import NotFound


@contextmanager
def open_original(archive: Archive, document: str) -> Iterator[Download]:
    """Stream the document from any scan that still has its very bytes."""
    holders = select(scans.c.key, scans.c.etag).where(scans.c.content == document)
    with archive.catalog.read() as db:
        candidates = db.execute(holders.order_by(scans.c.missing)).all()
    for key, etag in candidates:
        with ExitStack() as stack:
            try:
                download = stack.enter_context(archive.inbox.open(key, etag))
            except NotFound:
                continue
            yield download
            return
    raise NotFound("The original is missing: it was removed from the inbox, or overwritten.")


@contextmanager
def original_file(archive: Archive, document: str) -> Iterator[Path]:
    """The original as a private file, for `nightdesk_ml.guard.render`."""
    with NamedTemporaryFile(dir=archive.scratch) as file:
        with open_original(archive, document) as download:
            file.writelines(download.chunks)
        file.flush()
        yield Path(file.name)
