"""What category a page has: a correction, else the heads."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from sqlalchemy import Connection, select

from nightdesk import models
from nightdesk.archive import Archive
from nightdesk.catalog import chunked
from nightdesk.catalog.teaching_tables import corrections
from nightdesk_ml.classify.card import ModelCard
from nightdesk_ml.verdict import Verdict, weigh

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Heads:
    """Turns a model's stored results into verdicts."""

    card: ModelCard

    @classmethod
    def load(cls, archive: Archive, model: str) -> Self:
        return cls(models.card(archive, model))

    @property
    def columns(self) -> list[str]:
        """What `verdicts` needs of the results."""
        return ["probabilities", "blank", "unfamiliar"]

    def verdicts(self, results: "pd.DataFrame") -> list[Verdict]:
        threshold, doubts = self.card.threshold(), results["blank"] | results["unfamiliar"]
        return [
            weigh(probabilities, self.card.categories, threshold, doubtful)
            for probabilities, doubtful in zip(results["probabilities"], doubts, strict=True)
        ]


def decide(verdict: Verdict, correction: str | None) -> dict[str, Any]:
    """The label columns of a page's row in the catalog."""
    corrected = correction is not None
    return {
        "guesses": verdict.guesses,
        "guess_unsure": verdict.unsure,
        "category": correction if corrected else verdict.category,
        "confidence": 1.0 if corrected else verdict.confidence,
        "unsure": verdict.unsure and not corrected,
        "corrected": corrected,
    }


def standing_corrections(db: Connection, documents: Iterable[str]) -> dict[str, str]:
    """Page id to category. Read it in the transaction that writes the labels."""
    standing = (
        select(corrections.c.page, corrections.c.category)
        .where(corrections.c.undone.is_(None))
        .order_by(corrections.c.id)
    )
    return {
        page: category
        for chunk in chunked(documents)
        for page, category in db.execute(standing.where(corrections.c.document.in_(chunk)))
    }
