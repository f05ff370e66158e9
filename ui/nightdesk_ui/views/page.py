"""One page: large, beside its original, with all that is known of it."""

import streamlit as st

from nightdesk import search
from nightdesk.accounts import Role
from nightdesk.ids import page_id
from nightdesk.search import Hit
from nightdesk.teaching import categories, corrections
from nightdesk.text.page import page_text
from nightdesk_ui import rescanning
from nightdesk_ui.views import similar
from nightdesk_ui.visit import Visit, go

_NEIGHBOURS = 12


def show(visit: Visit) -> None:
    archive = visit.archive
    hit = search.find(archive, visit.here.id)
    bad = {each.number for each in hit.bad_pages}
    numbers = [n for n in range(1, hit.page_count + 1) if n not in bad]
    first = max(0, min(numbers.index(hit.page) - _NEIGHBOURS // 2, len(numbers) - _NEIGHBOURS))
    visit.show(
        "page",
        hit=hit,
        neighbours=search.document_pages(archive, hit.document, _NEIGHBOURS, first),
        text=page_text(archive, hit, f"{visit.here.q} {visit.here.words}"),
        reads_text=archive.settings.read_text,
        history=corrections.history(archive, hit),
        choices=categories.listed(archive) if visit.user.may(Role.REVIEWER) else [],
    )
    with st.container():
        if len(numbers) > _NEIGHBOURS:
            _go_to_page(hit, numbers)
    visit.show("rescans", hit=hit, rescans=rescanning.of(hit))
    similar.show(visit)


def _go_to_page(hit: Hit, numbers: list[int]) -> None:
    def turn() -> None:
        go(id=page_id(hit.document, st.session_state["number"]))

    st.session_state["number"] = hit.page
    st.selectbox("Go to page", numbers, key="number", on_change=turn, width=160)
