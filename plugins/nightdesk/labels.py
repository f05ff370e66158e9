"""What category a page has: a correction, else the heads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sqlalchemy import Connection, Row, bindparam, select, update

from nightdesk import models
from nightdesk.archive import Archive
from nightdesk.catalog import chunked
from nightdesk.catalog.changes import note
from nightdesk.catalog.tables import pages
from nightdesk.catalog.teaching_tables import corrections
from nightdesk.errors import NotFound
from nightdesk.teaching import editions
from nightdesk_ml.classify.card import ModelCard
from nightdesk_ml.errors import ModelError
from nightdesk_ml.office.head import OfficeHead
from nightdesk_ml.verdict import Verdict, weigh

if TYPE_CHECKING:
    import pandas as pd

LABELS = ("guesses", "guess_unsure", "category", "confidence", "unsure", "corrected")
_IN_PAYLOAD = ("category", "confidence", "unsure")


@dataclass(frozen=True)
class Heads:
    """Turns a model's stored results into verdicts."""

    card: ModelCard
    edition: editions.Edition
    office: OfficeHead | None

    @classmethod
    def load(cls, archive: Archive, model: str) -> Self:
        with archive.catalog.read() as db:
            edition = editions.current(db, model)
        try:
            office = read_head(archive, edition.head) if edition.head else None
        except ModelError:
            with archive.catalog.read() as db:
                if editions.current(db, model) == edition:
                    raise
            return cls.load(archive, model)
        return cls(models.card(archive, model), edition, office)

    def is_current(self, db: Connection) -> bool:
        """Ask in the transaction that writes the labels: a relabelling may have passed already."""
        return editions.current(db, self.edition.model) == self.edition

    @property
    def columns(self) -> list[str]:
        """What `verdicts` needs of the results."""
        return ["probabilities", "blank", "unfamiliar", *(["features"] if self.office else [])]

    @property
    def threshold(self) -> float:
        return self.card.threshold(self.edition.error)

    def verdicts(self, results: "pd.DataFrame") -> list[Verdict]:
        """Each is unsure only if it would be so at any confidence; `decide` applies the rest."""
        if results.empty:
            return []
        names, probabilities = list(self.card.categories), np.stack(list(results["probabilities"]))
        blank, unfamiliar = results["blank"].to_numpy(), results["unfamiliar"].to_numpy()
        if self.office:
            names = self.office.categories.tolist()
            probabilities, taught = self.office(np.stack(list(results["features"])), probabilities)
            unfamiliar = unfamiliar & ~taught
        # What a retired category had is given to no other, so its pages come up for review.
        offered = [i for i, name in enumerate(names) if name not in self.edition.retired]
        if not offered:
            offered, unfamiliar = list(range(len(names))), np.ones_like(blank)
        names = [names[i] for i in offered]
        rows = zip(probabilities[:, offered], blank | unfamiliar, strict=True)
        return [weigh(row, names, 0, doubtful) for row, doubtful in rows]


def read_head(archive: Archive, key: str) -> OfficeHead:
    try:
        return OfficeHead.unpack(archive.work.get(key))
    except NotFound as error:
        raise ModelError(
            "The office's head is missing from the work bucket. "
            "Run `nightdesk refit` to fit it anew."
        ) from error


@dataclass(frozen=True)
class Standing:
    """The last correction of each page and of each whole document, as (id, category)."""

    last: dict[str, tuple[int, str]]

    def of(self, document: str, page: str) -> str | None:
        found = [self.last[each] for each in (document, page) if each in self.last]
        return max(found)[1] if found else None


def standing_corrections(db: Connection, documents: Iterable[str]) -> Standing:
    """Read it in the transaction that writes the labels."""
    standing = (
        select(*corrections.c["id", "document", "page", "category"])
        .where(corrections.c.undone.is_(None), ~corrections.c.rejects)
        .order_by(corrections.c.id)
    )
    return Standing(
        {
            row.page or row.document: (row.id, row.category)
            for chunk in chunked(documents)
            for row in db.execute(standing.where(corrections.c.document.in_(chunk)))
        }
    )


def decide(verdict: Verdict, threshold: float, correction: str | None) -> dict[str, Any]:
    """The label columns of a page's row in the catalog."""
    corrected = correction is not None
    return {
        "guesses": [list(guess) for guess in verdict.guesses],
        "guess_unsure": verdict.unsure,
        "category": correction if corrected else verdict.category,
        "confidence": 1.0 if corrected else verdict.confidence,
        "unsure": not corrected and (verdict.unsure or verdict.confidence < threshold),
        "corrected": corrected,
    }


def labelled(db: Connection, model: str, documents: Iterable[str]) -> list[Row]:
    """The documents' pages, with their labels as they stand."""
    query = select(*pages.c[("model", "id", "document", *LABELS)]).where(pages.c.model == model)
    return [
        row
        for chunk in chunked(documents)
        for row in db.execute(query.where(pages.c.document.in_(chunk)))
    ]


def rewrite(db: Connection, judged: Sequence[tuple[Row, Verdict]], threshold: float) -> int:
    """Write the labels that differ from those of `labelled`, and return how many did."""
    standing = standing_corrections(db, {row.document for row, _ in judged})
    changed, noted = [], set()
    for row, verdict in judged:
        wanted = decide(verdict, threshold, standing.of(row.document, row.id))
        if differing := {name for name in LABELS if wanted[name] != getattr(row, name)}:
            changed.append({"of": row.model, "page": row.id, **wanted})
            noted |= {row.document} if differing.intersection(_IN_PAYLOAD) else set()
    if changed:
        its = pages.c.model == bindparam("of"), pages.c.id == bindparam("page")
        db.execute(update(pages).where(*its), changed)
    note(db, noted)
    return len(changed)


def apply_corrections(archive: Archive, db: Connection, documents: Iterable[str]) -> None:
    """Call in the transaction that changes the documents' corrections."""
    documents, error = list(documents), editions.accepted_error(db)
    for model in models.live(db):
        if rows := labelled(db, model, documents):
            judged = [(row, Verdict(row.guesses, row.guess_unsure)) for row in rows]
            rewrite(db, judged, models.card(archive, model).threshold(error))
