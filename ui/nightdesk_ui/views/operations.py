"""How the nights went, and what needs attention."""

from math import ceil

import streamlit as st

from nightdesk import status
from nightdesk.ingest.report import reports
from nightdesk.teaching import accuracy
from nightdesk_ui import charts
from nightdesk_ui.visit import Visit

_RUNS = 90
_SCREENFUL = 50


def show(visit: Visit) -> None:
    archive = visit.archive
    with archive.catalog.read() as db:
        runs = reports(db, _RUNS)
    state, airflow = status.status(archive), archive.settings.airflow_url
    visit.show(
        "operations",
        state=state,
        last=next((run for run in runs if not run.request.dry_run), None),
        airflow=airflow,
        audited=accuracy.audited(archive),
    )
    with st.container():
        charts.show(visit, [run for run in reversed(runs) if run.analysed.pages])
    visit.show("runs", runs=runs)
    screens = max(1, ceil(state.scans.quarantined / _SCREENFUL))
    screen = min(visit.here.screen, screens)
    visit.show(
        "quarantine",
        held=status.quarantine(archive, _SCREENFUL, (screen - 1) * _SCREENFUL),
        bad_pages=status.bad_pages(archive, _SCREENFUL)[:_SCREENFUL],
        total=state.scans.quarantined,
        screen=screen,
        screens=screens,
        airflow=airflow,
    )
