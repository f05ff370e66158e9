"""Teaching one category: pick a few examples, then accept or reject more like them."""

from nightdesk.errors import NotFound
from nightdesk.teaching import categories, queue
from nightdesk_ui import results, search_box
from nightdesk_ui.panel import beside_filters
from nightdesk_ui.visit import Visit


def show(visit: Visit) -> None:
    named = {each.name: each for each in categories.listed(visit.archive)}
    if not (category := named.get(visit.here.teach)):
        raise NotFound("There is no such category. Choose one under Categories.")
    visit.show("example_tabs", category=category)
    if visit.here.tab == "offers":
        offers = queue.suggestions(visit.archive, visit.user, category.name)
        visit.show("offers", category=category, hits=offers)
        return
    search_box.show(visit)
    found = results.listing(visit.here)
    with beside_filters(visit, found.counts):
        visit.show("pick", category=category, listing=found)
