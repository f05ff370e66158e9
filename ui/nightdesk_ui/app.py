"""The script that Streamlit runs at each click."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from nightdesk import status
from nightdesk.accounts import Role, require
from nightdesk.teaching import categories
from nightdesk_ui import actions, bridge
from nightdesk_ui.desk import desk
from nightdesk_ui.markup import LOGO, render
from nightdesk_ui.views import browse, examples, office, operations, page, review, upload
from nightdesk_ui.visit import Visit, address, explained, say

_STYLE = Path(__file__).parent / "assets" / "style.css"


@dataclass(frozen=True)
class View:
    path: str
    title: str
    show: Callable[[Visit], None]
    role: Role = Role.VIEWER
    in_menu: bool = True


VIEWS = (
    View("/", "Archive", browse.show),
    View("/page", "Page", page.show, in_menu=False),
    View("/similar", "Find similar", upload.show),
    View("/review", "Review", review.show, Role.REVIEWER),
    View("/categories", "Categories", office.show, Role.ADMIN),
    View("/examples", "Examples", examples.show, Role.REVIEWER, in_menu=False),
    View("/operations", "Operations", operations.show),
)


def main() -> None:
    st.set_page_config(layout="wide", page_icon=LOGO)
    st.html(_STYLE)
    # Streamlit's pages only give the URLs. Drawing in them would blank the screen at each click.
    pages = [
        st.Page(
            lambda: None,
            title=f"{view.title} · Nightdesk",
            url_path=view.path[1:] or "archive",
            default=view.path == "/",
        )
        for view in VIEWS
    ]
    chosen = st.navigation(pages, position="hidden")
    view, visit = VIEWS[pages.index(chosen)], None
    top, body, foot = st.container(), st.container(), st.container()
    notice = foot.empty()
    with body, explained():
        if visit := _arrive(view, top, notice):
            view.show(visit)
    with foot:
        bridge.mount(visit.here.place if visit else "")


def report(error: Exception) -> bool:
    """Streamlit has logged the traceback by now."""
    say(
        "Something went wrong. Reload the page; if it happens again, "
        "ask whoever runs Nightdesk to look in logs/app.log.",
        "problem",
    )
    return True


def _arrive(view: View, top: DeltaGenerator, notice: DeltaGenerator) -> Visit | None:
    """The session is checked again at each click, since a connection outlives a sign-out."""
    archive, sessions, form = desk().archive, desk().sessions, bridge.submitted()
    user = sessions.user(st.context.cookies.get(sessions.cookie_name, ""))
    if not user:
        st.html(render("signed_out"))
        return None
    if form:
        notice.html(render("notice", notice=actions.perform(archive, user, form)))
    menu = [each for each in VIEWS if each.in_menu and user.may(each.role)]
    overdue = status.overdue_since(archive)
    top.html(render("header", user=user, menu=menu, view=view, overdue=overdue))
    require(user, view.role)
    return Visit(archive, user, address(view.path), categories.titles(archive))
