"""One run of the script: who is looking, and at what."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import streamlit as st

from nightdesk.accounts import User
from nightdesk.archive import Archive
from nightdesk.filters import Filters
from nightdesk_ml.errors import NightdeskError
from nightdesk_ui.address import Address
from nightdesk_ui.desk import desk
from nightdesk_ui.markup import render


@dataclass(frozen=True)
class Visit:
    archive: Archive
    user: User
    here: Address
    titles: Mapping[str, str]
    """The categories' names as staff know them."""

    @property
    def filters(self) -> Filters:
        return self.here.filters(desk().zone)

    def title(self, category: str) -> str:
        return self.titles.get(category) or category.replace("_", " ").capitalize()

    def show(self, template: str, /, **values: Any) -> None:
        st.html(render(template, user=self.user, here=self.here, title=self.title, **values))


def address(path: str) -> Address:
    query = st.query_params
    return Address.parse(path, [(name, each) for name in query for each in query.get_all(name)])


def go(**changes: Any) -> None:
    """Change the URL within the same view. The browser adds it to its history."""
    st.query_params.from_dict(address("").but(**changes).query)


def say(message: str, tone: str = "note") -> None:
    st.html(render("message", message=message, tone=tone))


@contextmanager
def explained() -> Iterator[None]:
    """A known error ends this part of the view with a sentence, and the rest goes on."""
    try:
        yield
    except NightdeskError as error:
        say(str(error), "problem")
