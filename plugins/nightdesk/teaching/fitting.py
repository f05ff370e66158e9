"""Refits the office's head, promotes it if it does no worse, and has the archive catch up."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import numpy as np
from sqlalchemy import delete, insert, select, update

from nightdesk import models
from nightdesk.archive import Archive
from nightdesk.catalog import teaching_tables
from nightdesk.catalog.leases import lease
from nightdesk.catalog.tables import now
from nightdesk.catalog.teaching_tables import Outcome, refits
from nightdesk.errors import Outage
from nightdesk.labels import read_head
from nightdesk.sync import sync
from nightdesk.teaching import editions, erasure, lessons
from nightdesk.teaching.refits import REFIT
from nightdesk.teaching.relabel import relabel
from nightdesk_ml.errors import ModelError, NightdeskError
from nightdesk_ml.office.fitting import fit
from nightdesk_ml.office.head import Lessons, OfficeHead

log = logging.getLogger(__name__)
NIGHTLY = "the night"


def catch_up(archive: Archive, nightly: bool = False, model: str | None = None) -> None:
    """Do what is owed to `model`, else the active one: a refit on request, and relabelling.

    `nightly` also refits unasked, if staff have taught something since the last refit.
    """
    with lease(archive.catalog, REFIT):
        with archive.catalog.read() as db:
            model = model or models.active(db)
        with _noting_failure(archive, model):
            _refit(archive, model, nightly)
            relabel(archive, model)
        sync(archive)
    if nightly:
        erasure.purge_heads(archive)


def _refit(archive: Archive, model: str, nightly: bool) -> None:
    started = now()
    its = select(refits).where(refits.c.model == model).order_by(refits.c.id.desc())
    with archive.catalog.read() as db:
        asked = db.execute(its.where(refits.c.outcome == Outcome.WAITING)).first()
        if not asked and not nightly:
            return
        last = db.execute(its.where(refits.c.lessons.is_not(None))).first()
        chosen, edition = lessons.choose(db, model), editions.current(db, model)
    digest = lessons.digest(chosen)
    # Were the same lessons fitted again, each night would undo a roll-back.
    if not asked and digest == (last.lessons if last else lessons.digest([])):
        log.info("Staff have taught nothing new")
        return
    key, outcome, summary = _contest(archive, edition, lessons.gather(archive, model, chosen))
    result = {"outcome": outcome, "summary": summary, "lessons": digest, "head": key}
    with archive.catalog.write() as db:
        if asked:  # Its row is made anew, so that refits are numbered in the order they end.
            db.execute(delete(refits).where(refits.c.id == asked.id))
        author = asked.author if asked else NIGHTLY
        db.execute(insert(refits).values(model=model, author=author, started=started, **result))
        if outcome == Outcome.PROMOTED:
            editions.advance(db, [model])
    log.info("%s: %s", outcome.capitalize(), summary)


def _contest(
    archive: Archive, edition: editions.Edition, taught: Lessons | None
) -> tuple[str | None, Outcome, str]:
    """The key of the new head if it is promoted, with the outcome and a sentence on it."""
    if not taught:
        outcome = Outcome.PROMOTED if edition.head else Outcome.REJECTED
        return None, outcome, "There is no correction to learn from."
    names, incumbent = models.card(archive, edition.model).categories, None
    with suppress(ModelError):  # A head that is lost is no reason to refuse its successor.
        incumbent = read_head(archive, edition.head) if edition.head else None
    head = fit(taught, names)
    examples = head.lessons.only(head.lessons.examples)
    new = int((head.unseen[head.lessons.examples] == examples.labels).sum())
    old = int((_unseen_guesses(incumbent, examples, names) == examples.labels).sum())
    summary = (
        f"Of {len(examples.labels):,} corrected pages, each held out, "
        f"the new head gets {new:,} right and the one before it {old:,}."
    )
    if short := sorted(set(examples.labels.tolist()) - head.guessed):
        summary += f" More examples, or more alike, are needed to guess: {', '.join(short)}."
    if new < old:
        return None, Outcome.REJECTED, summary
    key = erasure.new_key(edition.model)
    archive.work.put(key, head.pack())
    return key, Outcome.PROMOTED, summary


def _unseen_guesses(head: OfficeHead | None, pages: Lessons, names: Sequence[str]) -> np.ndarray:
    """What `head`, or else the frozen one, says of each page without having learnt from it."""
    if not head:
        return np.array(names)[pages.frozen.argmax(1)]
    guesses = head.categories[head(pages.features, pages.frozen)[0].argmax(1)]
    learnt = dict(zip(head.lessons.pages, head.unseen, strict=True))
    return np.array([learnt.get(*pair) for pair in zip(pages.pages, guesses, strict=True)])


@contextmanager
def _noting_failure(archive: Archive, model: str) -> Iterator[None]:
    """For the app to show. A request stands through an outage, for the next try."""
    table = teaching_tables.editions
    try:
        yield
    except NightdeskError as error:
        with suppress(Outage), archive.catalog.write() as db:
            db.execute(update(table).where(table.c.model == model).values(error=str(error)))
            waiting = update(refits).where(refits.c.outcome == Outcome.WAITING)
            outcome = Outcome.WAITING if isinstance(error, Outage) else Outcome.FAILED
            db.execute(waiting.values(outcome=outcome, summary=str(error)))
        raise
