"""The office's categories, the error that it accepts, and its refits."""

import streamlit as st

from nightdesk.teaching import accuracy, categories, refits
from nightdesk_ui.desk import desk
from nightdesk_ui.visit import Visit, explained

_REFITS = 8
_POLL_SECONDS = 2


def show(visit: Visit) -> None:
    archive = visit.archive
    left, right = st.columns([3, 2])
    with left:
        listed = sorted(categories.listed(archive), key=lambda each: (each.retired, each.shipped))
        visit.show("categories", categories=listed, blank=categories.BLANK)
    with right:
        with st.container(key="learning"), explained():
            _accepted_error(visit)
        progress = refits.progress(archive)
        visit.show("refits", progress=progress, history=refits.history(archive, _REFITS))
        if progress.busy:
            _wait_for_refit()


def _accepted_error(visit: Visit) -> None:
    archive = visit.archive
    least, most = (round(100 * each) for each in accuracy.ERRORS)
    standing = round(100 * accuracy.accepted_error(archive))
    st.html("<h2>Accepted error</h2>")
    label = "Of the pages that Nightdesk is sure of, how many may be wrong?"
    chosen = st.slider(label, least, most, standing, format="%d%%")
    share = accuracy.review_share(archive, chosen / 100)
    st.text(f"At {chosen}%, about {share:.0%} of pages go to review.")
    if st.button("Save", type="primary", disabled=chosen == standing):
        accuracy.set_accepted_error(archive, visit.user, chosen / 100)
        st.rerun()


@st.fragment(run_every=_POLL_SECONDS)
def _wait_for_refit() -> None:
    if not refits.progress(desk().archive).busy:
        st.rerun()
