"""The pages that look like the open page, or like an upload."""

from nightdesk import search
from nightdesk_ui import results
from nightdesk_ui.panel import beside_filters
from nightdesk_ui.visit import Visit, explained


def show(visit: Visit) -> None:
    with beside_filters(visit, search.count_categories(visit.archive, visit.filters)), explained():
        visit.show("ranking", heading="Similar pages", hits=results.ranked(visit.here))
