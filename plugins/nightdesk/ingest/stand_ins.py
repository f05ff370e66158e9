"""Carries a document whose original is missing into a new model, by way of its thumbnails."""

import io
from pathlib import Path

from PIL import Image
from PIL.TiffImagePlugin import AppendingTiffWriter
from sqlalchemy import select

from nightdesk import models
from nightdesk.archive import Archive
from nightdesk.catalog.tables import pages
from nightdesk.ids import thumbnail_key


def write_stand_in(archive: Archive, document: str, path: Path) -> list[int]:
    """Writes a TIFF of the active model's thumbnails, and returns the page number of each."""
    with archive.catalog.read() as db:
        model = models.active(db)
        stored = select(pages.c.number).where(pages.c.model == model, pages.c.document == document)
        numbers = list(db.scalars(stored.order_by(pages.c.number)))
    with AppendingTiffWriter(path, new=True) as tiff:
        for number in numbers:
            thumbnail = archive.work.get(thumbnail_key(model, document, number))
            Image.open(io.BytesIO(thumbnail)).save(tiff, "TIFF")
            tiff.newFrame()
    return numbers
