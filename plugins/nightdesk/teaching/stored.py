"""Reads the stored results of published pages, beside runs that replace and erase them."""

from collections.abc import Collection, Iterator

import pandas as pd
from sqlalchemy import Connection, select

from nightdesk import results
from nightdesk.archive import Archive
from nightdesk.catalog import chunked
from nightdesk.catalog.tables import AnalysisState, analyses, parts
from nightdesk.errors import RunFailed
from nightdesk.ids import page_id


def published(db: Connection, model: str, documents: Collection[str]) -> set[str]:
    """The ids of the documents' analyses."""
    query = select(analyses.c.id, analyses.c.state).where(analyses.c.model == model)
    return {
        row.id
        for chunk in chunked(documents)
        for row in db.execute(query.where(analyses.c.document.in_(chunk)))
        if row.state == AnalysisState.PUBLISHED
    }


def files(archive: Archive, model: str) -> Iterator[list[str]]:
    """The documents in each of the model's files of results, as of now or later."""
    last, prefix = "", f"results/{model}/"
    following = select(parts.c.file).order_by(parts.c.file).limit(1)
    inside = select(analyses.c.document).join(parts, parts.c.analysis == analyses.c.id)
    while True:
        with archive.catalog.read() as db:
            file = db.scalar(following.where(parts.c.file > max(last, prefix)))
            if not file or not file.startswith(prefix):
                return
            documents = list(db.scalars(inside.where(parts.c.file == file)))
        yield documents
        last = file


def read(
    archive: Archive, model: str, documents: Collection[str], columns: Collection[str]
) -> Iterator[pd.DataFrame]:
    """As `results.read`, with each row's page `id`. A page may come twice; the later holds."""
    with archive.catalog.read() as db:
        ids = published(db, model, documents)
    try:
        for frame in results.read(archive, ids, columns):
            yield frame.assign(id=list(map(page_id, frame["document"], frame["number"])))
    except RunFailed:
        with archive.catalog.read() as db:
            if published(db, model, documents) == ids:
                raise
        yield from read(archive, model, documents, columns)
