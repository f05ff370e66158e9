"""The pages that look like the open page, or like an upload."""

from nightdesk_ui import rescanning, results, search_box
from nightdesk_ui.panel import beside_filters
from nightdesk_ui.visit import Visit, explained


def show(visit: Visit) -> None:
    with beside_filters(visit), explained():
        search_box.text_box(visit, "words", "Words", "Only similar pages with these words")
        found = results.listing(visit.here)
        visit.show(
            "listing",
            heading="Similar pages",
            listing=found,
            sheets=rescanning.together(found.hits),
        )
