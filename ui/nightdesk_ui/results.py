"""The pages that an address stands for, the same on the screen and in an export."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil

from nightdesk import exports, search
from nightdesk.search import Hit
from nightdesk.text.search import Found, nearest_with_words, search_text, similar_with_words
from nightdesk_ui.address import Address
from nightdesk_ui.desk import desk

SCREENFUL = 48


@dataclass(frozen=True)
class Screen:
    """One screenful of a list of `total` things, and the nearest there is to the one asked for."""

    total: int
    asked: int
    size: int = SCREENFUL

    @property
    def last(self) -> int:
        return max(1, ceil(self.total / self.size))

    @property
    def number(self) -> int:
        return min(self.asked, self.last)

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size


@dataclass(frozen=True)
class Listing:
    """A screen of the archive with its categories' counts, or with neither, a ranking."""

    hits: Sequence[Hit]
    found: Mapping[str, Found] = field(default_factory=dict)
    """Why each page is there, where words were asked for."""
    screen: Screen | None = None
    counts: Mapping[str, int] | None = None


def listing(here: Address) -> Listing:
    if here.path == "/page":
        return _like_page(here)
    if here.path == "/similar":
        return _like_upload(here)
    archive, filters = desk().archive, here.filters(desk().zone)
    if here.q.strip():
        return _by_words(search_text(archive, here.q, filters, here.best))
    counts = search.count_categories(archive, filters)
    total = sum(n for name, n in counts.items() if name in here.category or not here.category)
    screen = Screen(total, here.screen)
    return Listing(search.browse(archive, filters, screen.size, screen.offset), {}, screen, counts)


def to_export(here: Address, most: int | None) -> Iterable[Hit]:
    """All pages under the filters; of a ranking, which has no end, what is shown."""
    shown = listing(here)
    if shown.screen:
        return exports.everything(desk().archive, here.filters(desk().zone), most)
    return shown.hits


def _like_page(here: Address) -> Listing:
    archive, filters = desk().archive, here.filters(desk().zone)
    page = search.find(archive, here.id)
    if here.words.strip():
        return _by_words(similar_with_words(archive, page, here.words, filters, here.best))
    return Listing(search.similar(archive, page, filters, here.best))


def _like_upload(here: Address) -> Listing:
    example, filters = desk().upload(here.example).example, here.filters(desk().zone)
    like = desk().archive, example.model, example.page.description.look
    if here.words.strip():
        return _by_words(nearest_with_words(*like, here.words, filters, here.best))
    return Listing(search.nearest(*like, filters, here.best))


def _by_words(found: Sequence[Found]) -> Listing:
    return Listing([each.hit for each in found], {each.hit.id: each for each in found})
