"""What Nightdesk adds to Airflow. It is registered by entry point."""

from datetime import UTC, datetime
from typing import Any

from airflow.plugins_manager import AirflowPlugin
from airflow.task.priority_strategy import PriorityWeightStrategy

from nightdesk.settings import Settings


class NightFirst(PriorityWeightStrategy):
    """Nights, then runs started by hand, then backfills.

    Left alone, the scheduler prefers older dates, and a backfill would starve the night. Among
    nights that order is right: an older one only hands its batches over, and ends.
    """

    def get_weight(self, ti: Any) -> int:
        kind = _kind_of(ti.run_id or "")
        return 3 if kind == "scheduled" else 1 if kind == "backfill" else 2


def _kind_of(run_id: str) -> str:
    """A night that a backfill reruns keeps its id, so only its age gives it away."""
    kind, _, date = run_id.partition("__")
    if kind != "scheduled":
        return kind
    following = Settings.load().night_after(datetime.fromisoformat(date))
    return kind if following > datetime.now(UTC) else "backfill"


class NightdeskPlugin(AirflowPlugin):
    name = "nightdesk"
    priority_weight_strategies = [NightFirst]  # noqa: RUF012
