"""The categories that pages can have. A name never changes; a title is what staff read."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import count

from sqlalchemy import Connection, delete, func, insert, select

from nightdesk import models
from nightdesk.accounts import Role, User, require
from nightdesk.archive import Archive
from nightdesk.catalog.tables import pages
from nightdesk.catalog.teaching_tables import categories
from nightdesk.errors import NotFound
from nightdesk.teaching import background, editions
from nightdesk_ml.errors import NightdeskError

BLANK = "blank"
"""Where staff file empty pages. No head guesses it or learns from it."""
LONGEST_TITLE = 60
MOST_CATEGORIES = 200


@dataclass(frozen=True)
class Category:
    name: str
    title: str
    shipped: bool
    retired: bool = False
    examples: int = 0
    """The pages that staff have put in it. Only `listed` counts them."""


def listed(archive: Archive) -> list[Category]:
    """By title, retired ones too."""
    shipped = shipped_names(archive)
    with archive.catalog.read() as db:
        corrected = select(pages.c.category, func.count()).group_by(pages.c.category)
        mine = pages.c.model == models.active(db), pages.c.corrected
        examples = dict(db.execute(corrected.where(*mine)).all())
        found = known(db, shipped).values()
    counted = [replace(each, examples=examples.get(each.name, 0)) for each in found]
    return sorted(counted, key=lambda each: each.title.casefold())


def titles(archive: Archive) -> dict[str, str]:
    shipped = shipped_names(archive)
    with archive.catalog.read() as db:
        return {name: each.title for name, each in known(db, shipped).items()}


def add(archive: Archive, user: User, title: str) -> Category:
    require(user, Role.ADMIN)
    shipped = shipped_names(archive)
    with archive.catalog.write() as db:
        return _create(db, known(db, shipped), title)


def rename(archive: Archive, user: User, name: str, title: str) -> None:
    require(user, Role.ADMIN)
    shipped = shipped_names(archive)
    with archive.catalog.write() as db:
        others = known(db, shipped)
        category = _find(others, name)
        del others[name]
        _store(db, replace(category, title=_free_title(others, title)))


def retire(archive: Archive, user: User, name: str) -> None:
    """It is no longer guessed or offered. Pages that staff have put in it stay there."""
    _set_retired(archive, user, name, True)


def restore(archive: Archive, user: User, name: str) -> None:
    _set_retired(archive, user, name, False)


def shipped_names(archive: Archive) -> tuple[str, ...]:
    with archive.catalog.read() as db:
        model = models.active(db)
    return models.card(archive, model).categories


def known(db: Connection, shipped: tuple[str, ...]) -> dict[str, Category]:
    """By name."""
    found = {name: Category(name, _title_of(name), True) for name in (*shipped, BLANK)}
    for name, title, retired in db.execute(select(categories)):
        found[name] = Category(name, title, name in found, retired)
    return found


def use(db: Connection, found: dict[str, Category], name: str) -> Category:
    """For a correction. The category is stored, to outlive a change to a model without it."""
    category = _find(found, name)
    if category.retired:
        raise NightdeskError(
            f"The category {category.title!r} is retired. An admin can restore it."
        )
    _store(db, category)
    return category


def matching(among: Collection[Category], words: str) -> Category | None:
    """The category with this title, else with this name, whatever the case and spacing."""
    keys = {_key(each.name): each for each in among} | {_key(each.title): each for each in among}
    return keys.get(_key(words))


def find_or_create(db: Connection, shipped: tuple[str, ...], words: str) -> Category:
    found = known(db, shipped)
    if category := matching(found.values(), words):
        return use(db, found, category.name)
    return _create(db, found, _title_of(words))


def _store(db: Connection, category: Category) -> None:
    db.execute(delete(categories).where(categories.c.name == category.name))
    row = {"name": category.name, "title": category.title, "retired": category.retired}
    db.execute(insert(categories), row)


def _set_retired(archive: Archive, user: User, name: str, retired: bool) -> None:
    require(user, Role.ADMIN)
    shipped = shipped_names(archive)
    with archive.catalog.write() as db:
        found = known(db, shipped)
        category = _find(found, name)
        if category.retired == retired:
            return
        if retired and all(each.retired or each.name in (name, BLANK) for each in found.values()):
            raise NightdeskError("The last category cannot be retired. Add another first.")
        _store(db, replace(category, retired=retired))
        editions.advance(db, models.live(db))
    background.start(archive)


def _create(db: Connection, found: dict[str, Category], title: str) -> Category:
    title = _free_title(found, title)
    if len(found) >= MOST_CATEGORIES:
        raise NightdeskError(f"An archive has at most {MOST_CATEGORIES} categories.")
    plain = unicodedata.normalize("NFKD", title.casefold()).encode("ascii", "ignore").decode()
    stem = "_".join(re.findall("[a-z0-9]+", plain)) or "category"
    names = (stem if n == 1 else f"{stem}_{n}" for n in count(1))
    category = Category(next(name for name in names if name not in found), title, False)
    _store(db, category)
    return category


def _find(found: dict[str, Category], name: str) -> Category:
    if name not in found:
        raise NotFound(f"There is no category {name!r}.")
    return found[name]


def _free_title(others: dict[str, Category], title: str) -> str:
    title = " ".join(unicodedata.normalize("NFC", title).split())
    unprintable = any(unicodedata.category(each) in ("Cc", "Cs") for each in title)
    if unprintable or not _key(title) or len(title) > LONGEST_TITLE:
        raise NightdeskError(
            f"A category needs a title of 1 to {LONGEST_TITLE} printable characters, "
            f"which {title[: 2 * LONGEST_TITLE]!r} is not."
        )
    for other in others.values():
        if _key(other.title) == _key(title):
            advice = " It is retired, and can be restored." if other.retired else ""
            raise NightdeskError(f"There is a category {other.title!r} already.{advice}")
    return title


def _key(words: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", words).casefold())


def _title_of(name: str) -> str:
    words = name.replace("_", " ").strip()
    return words[:1].upper() + words[1:]
