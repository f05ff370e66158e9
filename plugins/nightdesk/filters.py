"""What staff narrow pages by, as conditions on the catalog. `index.py` has the index's form."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, and_, select, true

from nightdesk.catalog.tables import pages, scans


@dataclass(frozen=True)
class Filters:
    """`folder` takes in its subfolders. It and the dates must hold for one and the same scan."""

    categories: tuple[str, ...] = ()
    min_confidence: float = 0.0
    unsure: bool | None = None
    folder: str = ""
    since: datetime | None = None
    before: datetime | None = None

    def __post_init__(self) -> None:
        if self.folder and not self.folder.endswith("/"):
            object.__setattr__(self, "folder", self.folder + "/")

    def on_scans(self) -> list[ColumnElement[bool]]:
        conditions = [starts_with(scans.c.folder, self.folder)] if self.folder else []
        if self.since:
            conditions.append(scans.c.date >= self.since)
        if self.before:
            conditions.append(scans.c.date < self.before)
        return conditions

    def on_pages(self) -> list[ColumnElement[bool]]:
        conditions: list[ColumnElement[bool]] = []
        if self.categories:
            conditions.append(pages.c.category.in_(self.categories))
        if self.min_confidence:
            conditions.append(pages.c.confidence >= self.min_confidence)
        if self.unsure is not None:
            conditions.append(pages.c.unsure == self.unsure)
        if self.since:  # A page has the date of its newest scan.
            conditions.append(pages.c.date >= self.since)
        if self.folder or self.before:
            conditions.append(
                pages.c.document.in_(select(scans.c.document).where(*self.on_scans()))
            )
        return conditions


def starts_with(column: ColumnElement[str], prefix: str) -> ColumnElement[bool]:
    """A range, because SQLite's LIKE ignores case and uses no index."""
    return and_(column >= prefix, column < prefix + "\U0010ffff") if prefix else true()
