"""Checks a batch's results, makes them searchable, and last of all marks its scans done."""

import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pandas as pd
from sqlalchemy import Connection, Row, bindparam, delete, func, insert, select, update

from nightdesk import models, results
from nightdesk.archive import Archive
from nightdesk.bucket import addressable
from nightdesk.catalog import chunked
from nightdesk.catalog.changes import note
from nightdesk.catalog.documents import discard, refresh, settle
from nightdesk.catalog.tables import (
    AnalysisState,
    BatchState,
    ScanState,
    analyses,
    batches,
    claims,
    pages,
    scans,
)
from nightdesk.errors import RunFailed
from nightdesk.ids import page_id
from nightdesk.ingest import checks
from nightdesk.ingest.report import Tally
from nightdesk.ingest.runs import claimed_by, find_batch, recording_errors
from nightdesk.labels import Heads, Standing, decide, standing_corrections
from nightdesk.sync import sync
from nightdesk_ml.decode.refusals import check_bytes
from nightdesk_ml.errors import BadFile

log = logging.getLogger(__name__)
_FAULT = "the model's result failed its checks"

_Pages = dict[str, list[dict[str, Any]]]
"""Checked rows of results, by analysis."""


def publish(archive: Archive, batch: str) -> None:
    """Publishes whatever was analysed, even of a batch whose analysis stopped half way."""
    with recording_errors(archive, batches, batch):
        with archive.catalog.read() as db:
            run, versions = find_batch(db, batch), models.live(db)
            keys = db.scalars(select(scans.c.key).where(claimed_by(batch))).all()
        if run.state in (BatchState.QUEUED, BatchState.POSTPONED, BatchState.PUBLISHED):
            return
        touched, chunks = _refuse_unfetched(archive, batch), list(chunked(keys))
        while chunks:  # Once, unless the office's head or rules change meanwhile.
            heads = [Heads.load(archive, version) for version in versions]
            checked: _Pages = {}
            for each in heads:
                checked |= _check(archive, run.id, batch, each)
            while chunks:
                with archive.catalog.write() as db:
                    if not all(each.is_current(db) for each in heads):
                        break
                    touched |= _show(db, chunks.pop(0), checked)
        sync(archive, touched)
        with archive.catalog.write() as db:
            _mark_done(db, batch)
            if run.state == BatchState.ANALYSED:
                _close(db, batch)


def _check(archive: Archive, run: str, batch: str, heads: Heads) -> _Pages:
    """Read and check what is staged for the batch's documents, whichever batch analysed them."""
    model = heads.edition.model
    its = select(func.coalesce(scans.c.content, scans.c.document)).where(claimed_by(batch))
    staged = analyses.c.state == AnalysisState.STAGED, analyses.c.model == model
    with archive.catalog.read() as db:
        ids = db.scalars(select(analyses.c.id).where(*staged, analyses.c.document.in_(its))).all()
    frames = [
        frame[["analysis", "document", "number", "geometry", "blank"]].assign(
            verdict=pd.Series(heads.verdicts(frame), frame.index, object),
            threshold=heads.threshold,
            **checks.measure(frame),
        )
        for frame in results.read(archive, ids, checks.COLUMNS | {"geometry", *heads.columns})
    ]
    checked: _Pages = {analysis: [] for analysis in ids}
    if not frames:
        return checked
    frame = pd.concat(frames, ignore_index=True)
    try:
        frame["sound"] = checks.check_results(archive, run, f"{batch[-3:]}-{model}", frame)
    except RunFailed:
        with archive.catalog.write() as db:
            for chunk in chunked(ids):
                discard(db, analyses.c.id.in_(chunk), *staged)
        raise
    for row in frame.to_dict("records"):
        checked[row["analysis"]].append(row)  # type: ignore[arg-type]
    return checked


def _refuse_unfetched(archive: Archive, batch: str) -> set[str]:
    """Quarantine what `analyze` could not fetch. Returns the documents that those scans showed."""
    limits, overwritten = archive.settings.limits, set()
    waiting = select(scans).where(claimed_by(batch), scans.c.state == ScanState.WAITING)
    refused = {"state": ScanState.QUARANTINED, "document": None, "content": None}
    with archive.catalog.write() as db:
        for scan in db.execute(waiting).all():
            try:
                if not addressable(scan.key):
                    raise BadFile("bad name: it is blank, or has . or .. for a folder")
                if scan.size:  # An empty file is fetched, and refused like any other.
                    check_bytes(scan.size, limits)
            except BadFile as refusal:
                mine = update(scans).where(scans.c.key == scan.key)
                db.execute(mine.values(**refused, reason=str(refusal)))
                overwritten |= {scan.document} - {None}
        refresh(db, overwritten)
    return overwritten


def _show(db: Connection, keys: list[str], checked: _Pages) -> set[str]:
    """Put the scans' pages in the catalog, and return the documents whose points may change."""
    listed = db.execute(select(scans).where(scans.c.key.in_(keys))).all()
    documents = {scan.content or scan.document for scan in listed} - {None}
    staged = select(analyses).where(
        analyses.c.document.in_(documents), analyses.c.state == AnalysisState.STAGED
    )
    _promote(db, [row for row in db.execute(staged) if row.id in checked], checked)
    ready = _published(db, documents)[models.active(db)]
    moved = [scan for scan in listed if scan.content in ready and scan.content != scan.document]
    if moved:
        point = update(scans).where(scans.c.key == bindparam("scan"))
        db.execute(point, [{"scan": scan.key, "document": scan.content} for scan in moved])
    touched = (documents | {scan.document for scan in moved}) - {None}
    refresh(db, touched)
    return touched


def _promote(db: Connection, staged: Sequence[Row], checked: _Pages) -> None:
    documents = {analysis.document for analysis in staged}
    published = select(analyses).where(
        analyses.c.document.in_(documents), analyses.c.state == AnalysisState.PUBLISHED
    )
    before = {(row.model, row.document): row for row in db.execute(published)}
    corrected = standing_corrections(db, documents)
    given_up, promoted, rows = [], [], []
    for analysis in staged:
        sound = [page for page in checked[analysis.id] if page["sound"]]
        unsound = [(page["number"], _FAULT) for page in checked[analysis.id] if not page["sound"]]
        error = None if sound else analysis.error or _FAULT
        earlier = before.get((analysis.model, analysis.document))
        if error and earlier and not earlier.error:
            log.warning(
                "Kept the earlier pages of %s, which now fails: %s", earlier.document, error
            )
            given_up.append(analysis.id)
            continue
        given_up += [earlier.id] if earlier else []
        bad_pages = sorted([*map(tuple, analysis.bad_pages), *unsound])
        promoted.append({"staged": analysis.id, "error": error, "bad_pages": bad_pages})
        rows += [_row(analysis.model, page, corrected) for page in sound]
    discard(db, analyses.c.id.in_(given_up))
    if promoted:
        promote = update(analyses).where(analyses.c.id == bindparam("staged"))
        db.execute(promote.values(state=AnalysisState.PUBLISHED), promoted)
    if rows:
        db.execute(insert(pages), rows)
    note(db, documents, vectors=True)


def _row(model: str, page: dict[str, Any], corrected: Standing) -> dict[str, Any]:
    identity = page_id(page["document"], page["number"])
    return {
        "model": model,
        "id": identity,
        "document": page["document"],
        "number": page["number"],
        "geometry": json.loads(page["geometry"]),
        "blank": page["blank"],
        **decide(page["verdict"], page["threshold"], corrected.of(page["document"], identity)),
    }


def _published(db: Connection, documents: set[str]) -> dict[str, set[str]]:
    """By model."""
    query = select(analyses.c.model, analyses.c.document).where(
        analyses.c.state == AnalysisState.PUBLISHED, analyses.c.document.in_(documents)
    )
    found = defaultdict(set)
    for model, document in db.execute(query):
        found[model].add(document)
    return found


def _mark_done(db: Connection, batch: str) -> None:
    """During a switch a scan waits until it has been through both models."""
    shown = select(scans.c.key, scans.c.document).where(scans.c.content == scans.c.document)
    for chunk in chunked(db.execute(shown.where(claimed_by(batch))).all()):
        published = _published(db, {scan.document for scan in chunk})
        complete = set.intersection(*(published[version] for version in models.live(db)))
        settle(db, complete, done={scan.key for scan in chunk})


def _close(db: Connection, batch: str) -> None:
    tally = Tally.of_batch(db, batch, models.active(db))
    values = {"state": BatchState.PUBLISHED, "error": None, "tally": tally.model_dump()}
    db.execute(update(batches).where(batches.c.id == batch).values(values))
    db.execute(delete(claims).where(claims.c.batch == batch))
    log.info("Published: %s", tally)
