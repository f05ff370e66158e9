"""The review queue: one group of look-alikes at a time."""

from dataclasses import replace

from nightdesk import search
from nightdesk.teaching import categories, corrections, queue
from nightdesk_ui.panel import beside_filters
from nightdesk_ui.results import Screen
from nightdesk_ui.visit import Visit

_RECENT = 10


def show(visit: Visit) -> None:
    archive, kind = visit.archive, visit.here.tab or "unsure"
    visit.show("review_tabs", waiting=queue.waiting(archive))
    groups = [g for g in queue.groups(archive, visit.user, visit.filters) if g.kind == kind]
    screen = Screen(len(groups), visit.here.screen, size=1)
    unsure = replace(visit.filters, unsure=True)
    counts = search.count_categories(archive, unsure) if kind == "unsure" else None
    with beside_filters(visit, counts):
        visit.show(
            "review",
            group=groups[screen.offset] if groups else None,
            screen=screen,
            choices=categories.listed(archive),
            recent=corrections.recent(archive, _RECENT, visit.user.name),
        )
