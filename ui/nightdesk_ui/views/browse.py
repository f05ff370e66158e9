"""The archive: every page, newest first."""

from math import ceil

from nightdesk import search
from nightdesk_ui.panel import beside_filters
from nightdesk_ui.visit import Visit

_SCREENFUL = 48


def show(visit: Visit) -> None:
    here = visit.here
    counts = search.count_categories(visit.archive, visit.filters)
    if not counts and not here.filtered:
        visit.show("empty")
        return
    total = sum(n for name, n in counts.items() if name in here.category or not here.category)
    screens = max(1, ceil(total / _SCREENFUL))
    screen = min(here.screen, screens)
    hits = search.browse(visit.archive, visit.filters, _SCREENFUL, (screen - 1) * _SCREENFUL)
    with beside_filters(visit, counts):
        visit.show("browse", hits=hits, total=total, screen=screen, screens=screens)
