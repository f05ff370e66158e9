"""The error that the office accepts among sure pages, and the error that it gets."""

from dataclasses import dataclass
from math import sqrt

from sqlalchemy import case, func, insert, select

from nightdesk import labels, models
from nightdesk.accounts import Role, User, require
from nightdesk.archive import Archive
from nightdesk.catalog.tables import now, pages
from nightdesk.catalog.teaching_tables import audits, tolerances
from nightdesk.teaching import background, editions
from nightdesk_ml.errors import NightdeskError

ERRORS = (0.01, 0.30)
"""The least and the most that an office can accept."""
_PAGES_SAMPLED, _AUDITS_COUNTED = 20_000, 400
_Z = 1.96


@dataclass(frozen=True)
class Audited:
    """Of `checked` sure pages, drawn at random, the heads had `right` as staff did."""

    checked: int
    right: int

    @property
    def accuracy(self) -> float:
        return self.right / self.checked

    @property
    def low(self) -> float:
        """With `high`, Wilson's 95% interval."""
        return max(0.0, self._bound(-_Z))

    @property
    def high(self) -> float:
        return min(1.0, self._bound(_Z))

    def _bound(self, z: float) -> float:
        spread = sqrt(self.right * (1 - self.accuracy) + z**2 / 4)
        return (self.right + z**2 / 2 + z * spread) / (self.checked + z**2)


def accepted_error(archive: Archive) -> float:
    with archive.catalog.read() as db:
        return editions.accepted_error(db)


def set_accepted_error(archive: Archive, user: User, error: float) -> None:
    require(user, Role.ADMIN)
    if not ERRORS[0] <= error <= ERRORS[1]:
        raise NightdeskError(
            f"The accepted error must lie between {ERRORS[0]:.0%} and {ERRORS[1]:.0%}."
        )
    with archive.catalog.write() as db:
        if error == editions.accepted_error(db):
            return
        db.execute(insert(tolerances).values(error=error, author=user.name, created=now()))
        editions.advance(db, models.live(db))
    background.start(archive)


def review_share(archive: Archive, error: float) -> float:
    """The share of the uncorrected pages that accepting `error` sends to review.

    Exact up to 20,000 pages, and from a random 20,000 beyond. With none, the model's own figure.
    """
    with archive.catalog.read() as db:
        model = models.active(db)
    card = models.card(archive, model)
    unsure = pages.c.guess_unsure | (pages.c.confidence < card.threshold(error))
    some = select(case((unsure, 1.0), else_=0.0).label("unsure")).order_by(pages.c.id)
    some = some.where(pages.c.model == model, ~pages.c.corrected).limit(_PAGES_SAMPLED)
    with archive.catalog.read() as db:
        share = db.scalar(select(func.avg(some.subquery().c.unsure)))
    return 1 - card.sure_share(error) if share is None else share


def audited(archive: Archive) -> Audited | None:
    """From the last 400 reviews of sampled pages. None before the first."""
    last = select(audits).where(audits.c.guess.is_not(None)).order_by(audits.c.drawn.desc())
    with archive.catalog.read() as db:
        rows = db.execute(last.limit(_AUDITS_COUNTED)).all()
        standing = labels.standing_corrections(db, {row.document for row in rows})
    answers = [(row.guess, standing.of(row.document, row.page)) for row in rows]
    right = [guess == answer for guess, answer in answers if answer]
    return Audited(len(right), sum(right)) if right else None
