"""What each form does. The functions that are called here check the user's role."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from starlette.datastructures import ImmutableMultiDict

from nightdesk import quarantine
from nightdesk.accounts import User
from nightdesk.archive import Archive
from nightdesk.teaching import categories, corrections
from nightdesk_ml.errors import NightdeskError
from nightdesk_ui.bridge import Form
from nightdesk_ui.markup import counted

Fields = ImmutableMultiDict[str, Any]


@dataclass(frozen=True)
class Notice:
    """What happened, and the decisions that Undo takes back."""

    message: str
    decisions: tuple[str, ...] = ()
    failed: bool = False


def perform(archive: Archive, user: User, form: Form) -> Notice:
    try:
        return _ACTIONS[form.action](archive, user, form.fields)
    except NightdeskError as error:
        return Notice(str(error), failed=True)


def _file(archive: Archive, user: User, fields: Fields) -> Notice:
    """Put the ticked pages in one category."""
    pages, category = _ticked(fields), fields.get("category")
    if not category:
        raise NightdeskError("Choose a category first.")
    decision = corrections.correct(archive, user, dict.fromkeys(pages, category))
    title = categories.titles(archive)[category]
    return Notice(f"Filed {counted(len(pages), 'page')} as {title}.", (decision,))


def _undo(archive: Archive, user: User, fields: Fields) -> Notice:
    pages = fields.getlist("page") or None
    undone = sum(
        corrections.undo(archive, user, each, pages) for each in fields.getlist("decision")
    )
    return Notice(f"Undone for {counted(undone, 'page')}.")


def _retry(archive: Archive, user: User, fields: Fields) -> Notice:
    # A form would rewrite the line breaks in a key.
    keys = [unquote(key) for key in fields.getlist("key")]
    count = quarantine.retry(archive, user, keys or None)
    return Notice(f"The next run will try {counted(count, 'scan')} again.")


def _ticked(fields: Fields) -> list[str]:
    if pages := fields.getlist("page"):
        return pages
    raise NightdeskError("Tick at least one page first.")


_ACTIONS: dict[str, Callable[[Archive, User, Fields], Notice]] = {
    "file": _file,
    "undo": _undo,
    "retry": _retry,
}
