"""The script that Streamlit runs at each click."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import streamlit as st

from nightdesk import status
from nightdesk.accounts import Role, User, require
from nightdesk.teaching import categories
from nightdesk_ui import actions, bridge
from nightdesk_ui.address import Address
from nightdesk_ui.desk import desk
from nightdesk_ui.markup import LOGO, render
from nightdesk_ui.views import browse, examples, office, operations, page, review, upload
from nightdesk_ui.visit import Visit, explained, say

_ASSETS = Path(__file__).parent / "assets"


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
    st.html(_ASSETS / "style.css")
    pages = [
        st.Page(
            partial(_run, view),
            title=f"{view.title} · Nightdesk",
            url_path=view.path[1:] or "archive",
            default=view.path == "/",
        )
        for view in VIEWS
    ]
    st.navigation(pages, position="hidden").run()


def report(error: Exception) -> bool:
    """Streamlit has logged the traceback by now."""
    say(
        "Something went wrong. Reload the page; if it happens again, "
        "ask whoever runs Nightdesk to look in logs/app.log.",
        "problem",
    )
    return True


def _run(view: View) -> None:
    top, body, foot = (st.container(key=part) for part in ("top", "body", "foot"))
    notice, visit = foot.empty(), None
    with body, explained():
        # Checked again at each click, since a connection outlives a sign-out.
        archive, sessions = desk().archive, desk().sessions
        form = bridge.submitted()
        user = sessions.user(st.context.cookies.get(sessions.cookie_name, ""))
        if not user:
            st.html(render("signed_out"))
            return
        top.html(_header(user, view))
        query = [(name, each) for name in st.query_params for each in st.query_params.get_all(name)]
        here = Address.parse(view.path, query)
        if form:
            notice.html(render("notice", notice=actions.perform(archive, user, form)))
        require(user, view.role)
        visit = Visit(archive, user, here, categories.titles(archive))
        view.show(visit)
    with foot:
        bridge.mount(visit.here.place if visit else "")
    for finish in visit.slow_parts if visit else ():
        finish()


def _header(user: User, view: View) -> str:
    menu = [each for each in VIEWS if each.in_menu and user.may(each.role)]
    overdue = status.overdue_since(desk().archive)
    return render("header", user=user, menu=menu, view=view, overdue=overdue)
