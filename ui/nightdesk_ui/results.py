"""The pages that an address stands for, the same on the screen and in an export."""

from collections.abc import Iterable

from nightdesk import exports, search
from nightdesk.search import Hit
from nightdesk_ui.address import Address
from nightdesk_ui.desk import desk


def ranked(here: Address) -> list[Hit]:
    archive, filters = desk().archive, here.filters(desk().zone)
    if here.path == "/page":
        return search.similar(archive, search.find(archive, here.id), filters, here.best)
    example = desk().upload(here.example).example
    return search.nearest(archive, example.model, example.page.description.look, filters, here.best)


def to_export(here: Address) -> Iterable[Hit]:
    """All pages under the filters; of a ranking, which has no end, what is shown."""
    if here.path == "/":
        return exports.everything(desk().archive, here.filters(desk().zone))
    return ranked(here)
