"""The rules by which pages are labelled, and whether the pages have caught up with them."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import Connection, Row, insert, select, update

from nightdesk.catalog.tables import now
from nightdesk.catalog.teaching_tables import Outcome, categories, editions, refits, tolerances

DEFAULT_ERROR = 0.05


@dataclass(frozen=True)
class Edition:
    """All that decides a model's labels, apart from corrections."""

    model: str
    number: int
    head: str | None
    retired: frozenset[str]
    error: float


def current(db: Connection, model: str) -> Edition:
    number = db.scalar(select(editions.c.current).where(editions.c.model == model))
    retired = frozenset(db.scalars(select(categories.c.name).where(categories.c.retired)))
    refit = in_use(db, model)
    return Edition(model, number or 0, refit.head if refit else None, retired, accepted_error(db))


def accepted_error(db: Connection) -> float:
    last = select(tolerances.c.error).order_by(tolerances.c.id.desc()).limit(1)
    return db.scalar(last) or DEFAULT_ERROR


def in_use(db: Connection, model: str) -> Row | None:
    """The refit whose head labels the model's pages."""
    promoted = select(refits).where(refits.c.model == model, refits.c.outcome == Outcome.PROMOTED)
    return db.execute(promoted.order_by(refits.c.id.desc()).limit(1)).first()


def advance(db: Connection, models: Iterable[str]) -> None:
    """Call in the transaction that changes a rule."""
    for model in models:
        theirs = update(editions).where(editions.c.model == model).values(changed=now())
        if not db.execute(theirs.values(current=editions.c.current + 1, error=None)).rowcount:
            db.execute(insert(editions).values(model=model, current=1, applied=0, changed=now()))


def is_behind(db: Connection, model: str) -> bool:
    """Whether some pages may still be labelled by an earlier edition."""
    behind = select(editions.c.current != editions.c.applied).where(editions.c.model == model)
    return bool(db.scalar(behind))
