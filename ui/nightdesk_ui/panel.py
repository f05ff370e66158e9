"""The filters beside every list of pages. They show the URL, and change it."""

from collections.abc import Mapping
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from nightdesk import search
from nightdesk.ids import folders_of
from nightdesk_ui.address import FIRST_DAY, LAST_DAY
from nightdesk_ui.visit import Visit, go

_CONFIDENCE = {
    "": "Any",
    "sure": "Sure",
    "unsure": "Unsure",
    **{least: f"{least}% or more" for least in ("50", "70", "90", "99")},
}


def beside_filters(visit: Visit, counts: Mapping[str, int] | None = None) -> DeltaGenerator:
    """Draws the filters, and returns the room beside them. A ranking has no `counts`."""
    row = st.container(horizontal=True, gap="large", key="filtered")
    with row.container(width=230, gap="small"):
        offered = {*(visit.titles if counts is None else counts), *visit.here.category}
        names = sorted(offered, key=lambda name: visit.title(name).casefold())
        visit.show("facets", names=names, counts=counts)
        st.selectbox(
            "Confidence",
            _CONFIDENCE,
            format_func=_CONFIDENCE.__getitem__,
            **bound(visit, "confidence"),
        )
        _folder(visit)
        for name, label in (("since", "From"), ("until", "To")):
            st.date_input(
                label, None, FIRST_DAY, LAST_DAY, format="YYYY-MM-DD", **bound(visit, name)
            )
    return row.container(key="results")


def bound(visit: Visit, name: str) -> dict[str, Any]:
    """The arguments that tie a widget to one part of the address."""
    st.session_state[name] = getattr(visit.here, name)
    return {"key": name, "on_change": lambda: go(**{name: st.session_state[name]})}


def _folder(visit: Visit) -> None:
    """Offers the way back up and one level down, so that any number of folders will do."""
    folder = visit.here.folder
    inside = search.subfolders(visit.archive, visit.filters.folder)
    options = dict.fromkeys(["", *folders_of(folder), folder, *inside])
    st.selectbox(
        "Folder", options, format_func=lambda each: each or "All folders", **bound(visit, "folder")
    )
