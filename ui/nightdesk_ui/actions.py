"""What each form does. The functions that are called here check the user's role."""

from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote

from starlette.datastructures import ImmutableMultiDict

from nightdesk import quarantine
from nightdesk.accounts import User
from nightdesk.archive import Archive
from nightdesk.teaching import categories, corrections, refits
from nightdesk_ml.errors import NightdeskError
from nightdesk_ui.bridge import Form
from nightdesk_ui.markup import counted

Fields = ImmutableMultiDict[str, str]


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


def _confirm(archive: Archive, user: User, fields: Fields) -> Notice:
    """Put each page in the category beside it."""
    wanted = dict(zip(fields.getlist("page"), fields.getlist("category"), strict=True))
    decision = corrections.correct(archive, user, wanted)
    return Notice(f"Checked {counted(len(wanted), 'page')}.", (decision,))


def _sort_offers(archive: Archive, user: User, fields: Fields) -> Notice:
    """The ticked pages are of the category, and the others that were shown are not."""
    category, accepted = fields["category"], fields.getlist("page")
    rejected = [page for page in fields.getlist("shown") if page not in accepted]
    decisions = (
        corrections.correct(archive, user, dict.fromkeys(accepted, category)),
        corrections.reject(archive, user, rejected, category),
    )
    return Notice(f"Accepted {len(accepted)} and rejected {len(rejected)}.", decisions)


def _add_category(archive: Archive, user: User, fields: Fields) -> Notice:
    added = categories.add(archive, user, fields["wording"])
    return Notice(f"Added {added.title}. Now pick a few examples of it.")


def _rename(archive: Archive, user: User, fields: Fields) -> Notice:
    categories.rename(archive, user, fields["category"], fields["wording"])
    return Notice("Renamed.")


def _retire(archive: Archive, user: User, fields: Fields) -> Notice:
    categories.retire(archive, user, fields["category"])
    return Notice("Retired. Pages that staff filed under it stay there.")


def _restore(archive: Archive, user: User, fields: Fields) -> Notice:
    categories.restore(archive, user, fields["category"])
    return Notice("Restored.")


def _refit(archive: Archive, user: User, _: Fields) -> Notice:
    refits.request(archive, user)
    return Notice("The refit has started. Everyone can go on working.")


def _roll_back(archive: Archive, user: User, _: Fields) -> Notice:
    refits.roll_back(archive, user)
    return Notice("Rolled back. The pages are being relabelled.")


def _ticked(fields: Fields) -> list[str]:
    if pages := fields.getlist("page"):
        return pages
    raise NightdeskError("Tick at least one page first.")


_ACTIONS: dict[str, Callable[[Archive, User, Fields], Notice]] = {
    "file": _file,
    "undo": _undo,
    "retry": _retry,
    "confirm": _confirm,
    "sort-offers": _sort_offers,
    "add-category": _add_category,
    "rename": _rename,
    "retire": _retire,
    "restore": _restore,
    "refit": _refit,
    "roll-back": _roll_back,
}
