"""Runs Great Expectations, and keeps each result in the work bucket as a page of Data Docs."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nightdesk.archive import Archive

if TYPE_CHECKING:
    import pandas as pd

PREFIX = "data-docs/"
_TEMPLATES = Path(__file__).parent / "data_docs_templates"


@dataclass(frozen=True)
class Expected:
    """A column's values lie between `least` and `most`."""

    column: str
    least: float
    most: float | None
    meaning: str

    def __str__(self) -> str:
        upwards = "or more" if self.most is None else f"to {self.most:,}"
        return f"{self.meaning}. Allowed: {self.least:,} {upwards}."


def validate(
    archive: Archive, run: str, name: str, frame: "pd.DataFrame", expected: Sequence[Expected]
) -> dict[Expected, list[int]]:
    """The expectations that failed, each with the rows that failed it."""
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx  # Takes seconds, which a run with nothing to check is spared.
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("nightdesk").add_dataframe_asset(name)
    batch = asset.add_batch_definition_whole_dataframe(run).get_batch({"dataframe": frame})
    expectations = [
        gx.expectations.ExpectColumnValuesToBeBetween(
            column=each.column,
            min_value=each.least,
            max_value=each.most,
            description=str(each),
        )
        for each in expected
    ]
    suite = gx.ExpectationSuite(name, expectations=expectations)
    outcome = batch.validate(suite, result_format="COMPLETE")
    archive.work.put(f"{PREFIX}{run}/{name}.html", _render(outcome, run, name).encode())
    by_column = {each.column: each for each in expected}
    return {
        by_column[each.expectation_config.kwargs["column"]]: each.result["unexpected_index_list"]  # type: ignore[union-attr]
        for each in outcome.results
        if not each.success
    }


def pages_of(archive: Archive, run: str) -> list[str]:
    """The keys of a run's Data Docs in the work bucket."""
    return [entry.key for entry in archive.work.entries(f"{PREFIX}{run}/")]


def _render(outcome: Any, run: str, name: str) -> str:
    """In a frame of our own, since the stock page loads its styles and scripts from CDNs."""
    from great_expectations.core import RunIdentifier
    from great_expectations.render.renderer import ValidationResultsPageRenderer
    from great_expectations.render.view import DefaultJinjaPageView

    class OfflineView(DefaultJinjaPageView):
        _template = "offline_page.j2"

    outcome.meta |= {"run_id": RunIdentifier(run), "expectation_suite_name": name}
    document = ValidationResultsPageRenderer().render(outcome)
    return OfflineView(custom_views_directory=str(_TEMPLATES)).render(document, run=run, name=name)
