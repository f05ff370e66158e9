"""The URL, which holds all that a view shows, so that links, reloads and Back agree."""

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from nightdesk.filters import Filters
from nightdesk_ml.errors import NightdeskError

BEST, MOST_BEST = 24, 768
FIRST_DAY, LAST_DAY = date(1900, 1, 1), date(2199, 12, 31)
NO_FILTERS: dict[str, Any] = {
    "category": (),
    "confidence": "",
    "since": None,
    "until": None,
    "folder": "",
}
_Day = Annotated[date, Field(ge=FIRST_DAY, le=LAST_DAY)]


class Address(BaseModel):
    model_config = ConfigDict(frozen=True)

    path: str
    id: str = ""
    """The page that is open."""
    example: str = ""
    """The upload that is searched with."""
    teach: str = ""
    """The category that examples are being picked for."""
    tab: Literal["", "audit", "blank", "offers"] = ""
    q: str = ""
    """What is in the search box."""
    words: str = ""
    """What similar pages must contain."""
    category: tuple[str, ...] = ()
    confidence: Literal["", "sure", "unsure", "50", "70", "90", "99"] = ""
    since: _Day | None = None
    until: _Day | None = None
    folder: str = ""
    screen: int = Field(1, ge=1, le=10**7)
    """Which screenful of a long list."""
    best: int = Field(BEST, ge=1, le=MOST_BEST)
    """How much of a ranking is shown."""

    @classmethod
    def parse(cls, path: str, query: Iterable[tuple[str, str]]) -> Self:
        pairs = list(query)
        categories = [value for name, value in pairs if name == "category"]
        try:
            return cls.model_validate(dict(pairs) | {"path": path, "category": categories})
        except ValidationError:
            raise NightdeskError("This link is damaged. Start again from the archive.") from None

    @property
    def query(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"path"}, exclude_defaults=True)

    @property
    def filtered(self) -> bool:
        return any(getattr(self, name) for name in NO_FILTERS)

    @property
    def place(self) -> str:
        """Changes when the reader moves on, and not when they only narrow a list."""
        return repr((self.path, self.id, self.example, self.teach, self.tab, self.q, self.screen))

    def __str__(self) -> str:
        return f"{self.path}?{urlencode(self.query, doseq=True)}".removesuffix("?")

    def but(self, **changes: Any) -> Self:
        """Any change leads back to the first screen."""
        return self.model_copy(update={"screen": 1} | changes)

    def to(self, path: str, **values: Any) -> Self:
        """Another view under the same filters."""
        kept = {name: getattr(self, name) for name in (*NO_FILTERS, "q", "words")}
        return type(self)(path=path, **kept | values)

    def more(self) -> Self | None:
        return self.but(best=min(2 * self.best, MOST_BEST)) if self.best < MOST_BEST else None

    def export(self, kind: str) -> str:
        return f"/export/{kind}?{urlencode({'view': self.path} | self.query, doseq=True)}"

    def unfiltered(self) -> Self:
        return self.but(**NO_FILTERS)

    def toggled(self, category: str) -> Self:
        return self.but(category=tuple(sorted(set(self.category) ^ {category})))

    def filters(self, zone: ZoneInfo) -> Filters:
        """Days are the office's, and `until` is included."""
        return Filters(
            categories=self.category,
            min_confidence=int(self.confidence) / 100 if self.confidence.isdigit() else 0.0,
            unsure={"sure": False, "unsure": True}.get(self.confidence),
            folder=self.folder,
            since=datetime.combine(self.since, time(), zone) if self.since else None,
            before=datetime.combine(self.until, time(), zone) + timedelta(1)
            if self.until
            else None,
        )
