"""The night's report, and the sum that accounts for every scan."""

from collections import Counter
from datetime import datetime
from typing import Self

from pydantic import BaseModel
from sqlalchemy import Connection, func, select

from nightdesk.catalog.tables import AnalysisState, ScanState, analyses, pages, runs, scans
from nightdesk.ingest.listing import last_listing
from nightdesk.ingest.runs import Request, claimed_by


class Sum(BaseModel):
    """`listed` is the last listing's own count; each other term is counted from stored states."""

    listed: int = 0
    indexed: int = 0
    duplicate: int = 0
    quarantined: int = 0
    ignored: int = 0
    waiting: int = 0
    missing: int = 0

    @classmethod
    def count(cls, db: Connection) -> Self:
        by_state = select(scans.c.missing, scans.c.state, func.count())
        terms: Counter[str] = Counter()
        for missing, state, count in db.execute(by_state.group_by(scans.c.missing, scans.c.state)):
            terms["missing" if missing else state] += count
        listing = last_listing(db)
        so_far = terms.total() - terms["missing"]
        return cls(
            listed=listing.listed if listing and listing.listed is not None else so_far, **terms
        )

    @property
    def holds(self) -> bool:
        return self.listed == sum(getattr(self, state) for state in ScanState)

    def __str__(self) -> str:
        terms = " + ".join(f"{getattr(self, state):,} {state}" for state in ScanState)
        return f"{self.listed:,} listed = {terms}; {self.missing:,} missing"


class Tally(BaseModel):
    """What a batch or a run did. It counts only documents that it analysed itself."""

    scans: int = 0
    quarantined: int = 0
    pages: int = 0
    blank: int = 0
    unsure: int = 0
    categories: dict[str, int] = {}

    @classmethod
    def of_batch(cls, db: Connection, batch: str, model: str) -> Self:
        own = select(analyses.c.document).where(
            analyses.c.batch == batch, analyses.c.state == AnalysisState.PUBLISHED
        )
        too_large = scans.c.content.is_(None) & (scans.c.state == ScanState.QUARANTINED)
        handled = select(scans.c.state).where(
            claimed_by(batch), scans.c.document.in_(own) | too_large
        )
        states = Counter(db.scalars(handled))
        theirs = select(pages.c.category, pages.c.blank, pages.c.unsure)
        rows = db.execute(theirs.where(pages.c.model == model, pages.c.document.in_(own))).all()
        written = [row for row in rows if not row.blank]
        return cls(
            scans=states.total(),
            quarantined=states[ScanState.QUARANTINED],
            pages=len(rows),
            blank=len(rows) - len(written),
            unsure=sum(row.unsure for row in written),
            categories=Counter(row.category for row in written),
        )

    def __add__(self, other: Self) -> Self:
        counts = {
            name: value + getattr(other, name) for name, value in self if name != "categories"
        }
        return type(self)(**counts, categories=Counter(self.categories) + Counter(other.categories))


class Report(BaseModel):
    format: int = 1
    run: str
    dag_run: str
    request: Request
    started: datetime
    finished: datetime
    sum: Sum
    selected: int
    """Scans that the run took on, or in a dry run would have."""
    analysed: Tally
    postponed: int
    """Scans left for the next night, which was due."""
    pages_per_second: float | None
    devices: list[str]
    model: str
    still_to_switch: int | None
    problems: list[str]
    warnings: list[str]

    def __str__(self) -> str:
        did = self.analysed
        if self.request.dry_run:
            lines = [f"Dry run: {self.selected:,} scans would be analysed."]
        else:
            again = " again" if self.request.redo == "all" else ""
            lines = [f"{did.scans:,} scans analysed{again} ({did.pages:,} pages)."]
        if self.pages_per_second:
            lines[0] += f" {self.pages_per_second:.1f} pages a second on {', '.join(self.devices)}."
        if self.postponed:
            lines.append(f"{self.postponed:,} scans were left for the next night.")
        if self.still_to_switch is not None:
            lines.append(
                f"A new model waits for {self.still_to_switch:,} more documents. "
                "`nightdesk ingest --redo stale` completes it."
            )
        lines.append(str(self.sum))
        lines += [f"Warning: {each}" for each in self.warnings]
        lines += [f"Problem: {each}" for each in self.problems]
        return "\n".join(lines)


def reports(db: Connection, limit: int, dag_run: str | None = None) -> list[Report]:
    """Newest first."""
    query = select(runs.c.report).where(runs.c.report.is_not(None)).order_by(runs.c.started.desc())
    if dag_run:
        query = query.where(runs.c.dag_run == dag_run)
    return [Report.model_validate(report) for report in db.scalars(query.limit(limit))]
