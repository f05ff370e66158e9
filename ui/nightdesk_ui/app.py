"""The script that Streamlit runs at each click."""

import streamlit as st

from nightdesk.status import status
from nightdesk_ui.desk import desk


def main() -> None:
    st.text(f"{status(desk().archive).pages:,} pages")
