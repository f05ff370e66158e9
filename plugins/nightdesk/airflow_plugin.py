"""What Nightdesk adds to Airflow. It is registered by entry point."""

from datetime import datetime
from typing import Any

from airflow.plugins_manager import AirflowPlugin
from airflow.task.priority_strategy import PriorityWeightStrategy


class NightFirst(PriorityWeightStrategy):
    """The newest night, then runs started by hand, then backfills.

    Left alone, the scheduler prefers older dates, and a backfill would starve the night. A night
    that a backfill runs again keeps its id, so it ranks below every later night.
    """

    def get_weight(self, ti: Any) -> int:
        kind, _, date = (ti.run_id or "").partition("__")
        if kind == "scheduled":
            return int(datetime.fromisoformat(date).timestamp()) // 60
        return 1 if kind == "backfill" else 2


class NightdeskPlugin(AirflowPlugin):
    name = "nightdesk"
    priority_weight_strategies = [NightFirst]  # noqa: RUF012
