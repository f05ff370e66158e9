"""The pages that look like the open page, or like an upload."""

from nightdesk_ui import results, search_box
from nightdesk_ui.panel import beside_filters
from nightdesk_ui.visit import Visit, explained


def show(visit: Visit) -> None:
    with beside_filters(visit), explained():
        search_box.text_box(visit, "words", "Words", "Only similar pages with these words")
        visit.show("listing", heading="Similar pages", listing=results.listing(visit.here))
