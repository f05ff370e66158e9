"""`nightdesk search`."""

import json
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

import typer

from nightdesk_ml.errors import BadFile, NightdeskError
from nightdesk_ops.terminal import printable

if TYPE_CHECKING:
    from nightdesk.archive import Archive
    from nightdesk.examples import Example
    from nightdesk.filters import Filters
    from nightdesk.search import Hit

_DAY = ["%Y-%m-%d"]
_ROW = "{:>5}  {:<24}  {:>4}  {}"


def register(app: typer.Typer, train: typer.Typer, evaluate: typer.Typer) -> None:
    app.command()(search)


def search(
    like: Annotated[Path | None, typer.Option(help="Pages that look like this file.")] = None,
    text: Annotated[
        str | None, typer.Option(help="Words on the page or in its key, or a description of it.")
    ] = None,
    category: Annotated[list[str] | None, typer.Option(help="Only this category.")] = None,
    folder: Annotated[str, typer.Option(help="Only this inbox folder and those in it.")] = "",
    since: Annotated[datetime | None, typer.Option(formats=_DAY, help="The first day.")] = None,
    until: Annotated[datetime | None, typer.Option(formats=_DAY, help="The last day.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000)] = 10,
    as_json: Annotated[bool, typer.Option("--json", help="A line of JSON for each hit.")] = False,
) -> None:
    """Find pages. With filters alone, the newest come first and the score is the confidence."""
    from nightdesk.archive import Archive
    from nightdesk.filters import Filters

    archive = Archive()
    zone = ZoneInfo(archive.settings.zone)
    filters = Filters(
        categories=tuple(_category(archive, typed) for typed in category or []),
        folder=folder,
        since=since and since.replace(tzinfo=zone),
        before=until and until.replace(tzinfo=zone) + timedelta(days=1),
    )
    found = _find(archive, like, text, filters, limit)
    if not as_json:
        typer.echo(_ROW.format("Score", "Category", "Page", "Key") if found else "No page matches.")
    for hit, reason in found:
        typer.echo(_json(hit, reason) if as_json else _row(hit, reason))


def _find(
    archive: "Archive", like: Path | None, text: str | None, filters: "Filters", limit: int
) -> list[tuple["Hit", dict[str, str]]]:
    """Hits of a text come with why they are there."""
    from nightdesk.search import browse, nearest

    example = like and _example(archive, like)
    if text is None:
        if not example:
            return [(hit, {}) for hit in browse(archive, filters, limit)]
        look = example.page.description.look
        return [(hit, {}) for hit in nearest(archive, example.model, look, filters, limit)]
    from nightdesk.text.search import nearest_with_words, search_text

    if example:
        look = example.page.description.look
        found = nearest_with_words(archive, example.model, look, text, filters, limit)
    else:
        found = search_text(archive, text, filters, limit)
    return [(each.hit, {"why": each.why, "snippet": each.excerpt}) for each in found]


def _category(archive: "Archive", typed: str) -> str:
    from nightdesk.teaching.categories import listed, matching

    known = listed(archive)
    if category := matching(known, typed):
        return category.name
    names = ", ".join(each.name for each in known)
    raise NightdeskError(f"There is no category {typed!r}. There are: {names}.")


def _example(archive: "Archive", path: Path) -> "Example":
    from nightdesk.examples import ExampleReader

    if not path.is_file():
        raise NightdeskError(f"There is no file {path}.")
    try:
        with closing(ExampleReader(archive)) as reader:
            return reader.read(path)
    except BadFile as error:
        raise NightdeskError(f"{path} cannot be used: {error}") from None


def _score(hit: "Hit") -> float:
    return round(hit.confidence if hit.score is None else hit.score, 4)


def _json(hit: "Hit", reason: dict[str, str]) -> str:
    fields = ("key", "page", "category", "confidence", "unsure", "missing", "id")
    line = {field: getattr(hit, field) for field in fields} | reason
    return json.dumps(line | {"score": _score(hit), "keys": [scan.key for scan in hit.scans]})


def _row(hit: "Hit", reason: dict[str, str]) -> str:
    keys = ", ".join(scan.key for scan in hit.scans) + " (original missing)" * hit.missing
    row = printable(_ROW.format(f"{_score(hit):.2f}", hit.category, hit.page, keys))
    return f"{row}\n{'':7}{printable(': '.join(filter(None, reason.values())))}" if reason else row
