"""Find the pages that look like a scan or photo of one's own."""

from base64 import b64encode

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from nightdesk_ml.errors import BadFile
from nightdesk_ui.desk import desk
from nightdesk_ui.views import similar
from nightdesk_ui.visit import Visit, go


def show(visit: Visit) -> None:
    if not visit.here.example:
        _ask_for_file(visit)
        return
    upload = desk().upload(visit.here.example)
    page = upload.example.page
    visit.show("example", name=upload.name, page=page, thumbnail=b64encode(page.thumbnail).decode())
    similar.show(visit)


def _ask_for_file(visit: Visit) -> None:
    visit.show("upload")
    taken = st.session_state.get("uploads", 0)
    file = st.file_uploader("Scan or photo", key=f"upload-{taken}", width=640)
    if not file:
        return
    try:
        with st.spinner("Looking at your page. The first one takes a little longer."):
            token = desk().take_upload(file.name, file)
    except BadFile as error:
        raise BadFile(f"This file cannot be used ({error}). Please choose another.") from error
    st.session_state["uploads"] = taken + 1
    if run := get_script_run_ctx():  # Streamlit would hold the file until the tab is closed.
        run.uploaded_file_mgr.remove_session_files(run.session_id)
    go(example=token)
    st.rerun()
