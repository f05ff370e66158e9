"""The one component: it makes the templates' links and forms work without a page load."""

from dataclasses import dataclass
from importlib.resources import files
from uuid import uuid4

import streamlit as st
from starlette.datastructures import ImmutableMultiDict

_KEY = "bridge"
_SCRIPT = (files("nightdesk_ui") / "assets" / "bridge.js").read_text()
_component = st.components.v2.component(_KEY, js=_SCRIPT)


@dataclass(frozen=True)
class Form:
    """What was sent from a `<form data-action>`."""

    action: str
    fields: ImmutableMultiDict[str, str]


def submitted() -> Form | None:
    """The form that caused this run. It is given out once."""
    sent = st.session_state.pop("form", None)
    return sent and Form(sent["action"], ImmutableMultiDict(list(map(tuple, sent["fields"]))))


def mount(place: str) -> None:
    """Call it once the view is drawn. When `place` changes, the browser scrolls to the top."""
    data = {"place": place, "run": uuid4().hex}
    _component(key=_KEY, data=data, on_form_change=_keep_form)


def _keep_form() -> None:
    """Callbacks run before the session is checked, so this one only takes note."""
    st.session_state["form"] = st.session_state[_KEY]["form"]
