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
    from nightdesk.search import Hit

_DAY = ["%Y-%m-%d"]
_ROW = "{:>5}  {:<24}  {:>4}  {}"


def register(app: typer.Typer, train: typer.Typer, evaluate: typer.Typer) -> None:
    app.command()(search)


def search(
    like: Annotated[Path | None, typer.Option(help="Pages that look like this file.")] = None,
    category: Annotated[list[str] | None, typer.Option(help="Only this category.")] = None,
    folder: Annotated[str, typer.Option(help="Only this inbox folder and those in it.")] = "",
    since: Annotated[datetime | None, typer.Option(formats=_DAY, help="The first day.")] = None,
    until: Annotated[datetime | None, typer.Option(formats=_DAY, help="The last day.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000)] = 10,
    as_json: Annotated[bool, typer.Option("--json", help="A line of JSON for each hit.")] = False,
) -> None:
    """Find pages. With filters alone, the newest come first and the score is the confidence."""
    from nightdesk import search as finding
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
    if like:
        example = _example(archive, like)
        hits = finding.nearest(
            archive, example.model, example.page.description.look, filters, limit
        )
    else:
        hits = finding.browse(archive, filters, limit)
    if not as_json:
        typer.echo(_ROW.format("Score", "Category", "Page", "Key") if hits else "No page matches.")
    for hit in hits:
        typer.echo(_json(hit) if as_json else _row(hit))


def _category(archive: "Archive", typed: str) -> str:
    from nightdesk import models

    with archive.catalog.read() as db:
        known = models.card(archive, models.active(db)).categories
    if (name := typed.strip().lower().replace(" ", "_")) not in known:
        raise NightdeskError(f"There is no category {typed!r}. There are: {', '.join(known)}.")
    return name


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


def _json(hit: "Hit") -> str:
    fields = ("key", "page", "category", "confidence", "unsure", "missing", "id")
    line = {field: getattr(hit, field) for field in fields}
    return json.dumps(line | {"score": _score(hit), "keys": [scan.key for scan in hit.scans]})


def _row(hit: "Hit") -> str:
    keys = ", ".join(scan.key for scan in hit.scans) + " (original missing)" * hit.missing
    return printable(_ROW.format(f"{_score(hit):.2f}", hit.category, hit.page, keys))
