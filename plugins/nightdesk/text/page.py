"""One page's text, with each word's place on the aligned page."""

from dataclasses import dataclass

from sqlalchemy import select

from nightdesk.archive import Archive
from nightdesk.catalog.text_tables import readings
from nightdesk.search import Hit
from nightdesk.text import store
from nightdesk.text.query import Query
from nightdesk_ml.reading.placing import moved
from nightdesk_ml.reading.words import Box, Source


@dataclass(frozen=True)
class Mark:
    """`box` lies on the page as the hit's geometry draws it. `marked`: it matches the query."""

    text: str
    box: Box
    marked: bool


@dataclass(frozen=True)
class PageText:
    """With an `error`, the page could not be read and has no text."""

    text: str
    words: tuple[Mark, ...]
    source: Source
    error: str | None = None


def page_text(archive: Archive, hit: Hit, query: str = "") -> PageText | None:
    """None until the page has been read."""
    with archive.catalog.read() as db:
        row = db.execute(select(readings).where(readings.c.page == hit.id)).first()
    if row and not row.stamp and row.error:
        return PageText("", (), "ocr", row.error)
    if not (row and row.stamp and (reading := store.load(archive, hit.document, hit.page))):
        return None
    text = reading.text
    matched = {
        at for each in Query.parse(query).find_in(text) for at in range(each.start, each.end)
    }
    words, start = [], 0
    for line in moved(reading.lines, reading.geometry, hit.geometry):
        for word in line:
            end = start + len(word.text)
            words.append(Mark(word.text, word.box, not matched.isdisjoint(range(start, end))))
            start = end + 1
    return PageText(text, tuple(words), reading.source)
