"""The archive: every page, newest first, or what the search box finds."""

from nightdesk_ui import rescanning, results, search_box
from nightdesk_ui.panel import beside_filters
from nightdesk_ui.visit import Visit


def show(visit: Visit) -> None:
    search_box.show(visit)
    found = results.listing(visit.here)
    if found.counts == {} and not visit.here.filtered:
        visit.show("empty")
        return
    with beside_filters(visit, found.counts):
        visit.show(
            "listing",
            heading="Search results",
            listing=found,
            sheets=rescanning.together(found.hits),
        )
