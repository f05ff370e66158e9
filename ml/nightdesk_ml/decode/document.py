"""Opens a file by its content, holds it to the limits, and reads its pages one at a time."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Protocol, TypeVar

from nightdesk_ml.decode.kinds import identify
from nightdesk_ml.decode.refusals import blaming_the_file, check_bytes, check_pages
from nightdesk_ml.decode.sheet import Sheet
from nightdesk_ml.errors import BadFile
from nightdesk_ml.records import BadPage, Limits, RawPage

ANALYSIS_SIDE = 1600
"""Quarters a 300 dpi page and a 12-megapixel photo. The models gain nothing from more."""

Page = TypeVar("Page")


class Reader(Protocol):
    """One family of formats."""

    count: int

    def read(self, index: int, max_side: int | None) -> Sheet: ...

    def close(self) -> None: ...


class Document:
    """An open file of `count` pages. Opening raises BadFile if it is of no use."""

    def __init__(self, path: Path, limits: Limits) -> None:
        check_bytes(path.stat().st_size, limits)
        self._kind = identify(path)
        with blaming_the_file(f"{self._kind} file"):
            self._reader = _open(path, self._kind, limits)
        self.count = self._reader.count
        try:
            check_pages(self.count, limits)
        except BadFile:
            self.close()
            raise

    def page(self, number: int, max_side: int | None) -> RawPage | BadPage:
        """The page with this number, from 1."""
        if not 1 <= number <= self.count:
            return BadPage(number, f"no page {number}: the last page is {self.count}")
        try:
            with blaming_the_file(f"{self._kind} page"):
                return self._reader.read(number - 1, max_side).finish(number, max_side)
        except BadFile as error:
            return BadPage(number, str(error))

    def close(self) -> None:
        self._reader.close()


def read_pages(
    path: Path, limits: Limits = Limits(), max_side: int | None = ANALYSIS_SIDE
) -> Iterator[RawPage | BadPage]:
    """Every page in order. Raises BadFile, before any page, if none is of use.

    A larger page is halved until its long side is at most `max_side`, because halving is nearly
    free. So the side lies between half of `max_side` and `max_side`; None keeps the full size.
    """
    with closing(Document(Path(path), limits)) as document:
        yield from usable(document.page(n, max_side) for n in range(1, document.count + 1))


def usable(pages: Iterable[Page | BadPage]) -> Iterator[Page | BadPage]:
    """The same pages if one of them is good; else BadFile, with the first page's reason."""
    rest = iter(pages)
    bad: list[BadPage] = []
    for page in rest:
        if not isinstance(page, BadPage):
            yield from bad
            yield page
            yield from rest
            return
        bad.append(page)
    if len(bad) == 1:
        raise BadFile(bad[0].reason)
    raise BadFile(f"none of its {len(bad):,} pages can be read; page 1: {bad[0].reason}")


def _open(path: Path, kind: str, limits: Limits) -> Reader:
    """Each library is imported on first use, so that a worker starts quickly."""
    if kind == "PDF":
        from nightdesk_ml.decode.pdf import PdfReader

        return PdfReader(path, limits)
    if kind == "TIFF":
        from nightdesk_ml.decode.tiff import TiffReader

        return TiffReader(path, limits)
    from nightdesk_ml.decode.picture import PictureReader

    return PictureReader(path, kind, limits)
