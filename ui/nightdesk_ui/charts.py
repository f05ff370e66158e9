"""The runs over time, for the Operations page."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from nightdesk.ingest.report import Report
from nightdesk_ui.desk import desk
from nightdesk_ui.visit import Visit

_SHARE = {"axis": {"format": "%"}}


def show(visit: Visit, runs: Sequence[Report]) -> None:
    """`runs` analysed at least one page each, and come oldest first."""
    if not runs:
        return
    speed, unsure, mix = [], [], []
    for run in runs:
        did = run.analysed
        when = {"Run": f"{run.started.astimezone(desk().zone):%Y-%m-%d %H:%M:%S}"}
        speed.append(when | {"value": run.pages_per_second})
        unsure.append(when | {"value": did.unsure / max(1, did.pages - did.blank)})
        mix += [when | {"Category": visit.title(c), "value": n} for c, n in did.categories.items()]
    left, right = st.columns(2)
    with left:
        _bars("Pages a second", speed, ".1f", {})
    with right:
        _bars("Share of unsure pages", unsure, ".0%", _SHARE)
    colour = {
        "field": "Category",
        "type": "nominal",
        "scale": {"scheme": "tableau20"},
        "legend": {"columns": 2, "title": None, "symbolLimit": 24},
    }
    _bars("Mix of categories", mix, ",", _SHARE | {"stack": "normalize"}, color=colour)


def _bars(
    title: str, rows: list[dict[str, Any]], number: str, y: dict[str, Any], **more: Any
) -> None:
    value = {"field": "value", "type": "quantitative"}
    days = {"labelExpr": "slice(datum.label, 0, 10)", "labelAngle": 0, "labelOverlap": "greedy"}
    names = (
        [{"field": name, "type": "nominal"} for name in rows[0] if name != "value"] if rows else []
    )
    spec = {
        "title": title,
        "mark": {"type": "bar", "color": "#2b4c9b"},
        "encoding": {
            "x": {"field": "Run", "type": "ordinal", "title": None, "axis": days},
            "y": value | {"title": None} | y,
            "tooltip": [*names, value | {"format": number, "title": title}],
            **more,
        },
    }
    st.vega_lite_chart(rows, spec, height=280)
