"""
### Fits the office's head on what staff have taught, and relabels the archive

**Each night** it refits if there are new corrections, and finishes whatever the app began.
**Trigger** it to refit now, whether or not anything is new.

A new head is promoted only if it does no worse on corrections that it did not see. No page is
decoded. To go back to the head before, run `nightdesk refit --roll-back`.
"""

from datetime import UTC, datetime

from airflow.sdk import CronTriggerTimetable, dag, get_current_context, task

from nightdesk.airflow_tasks import notify_failure, opened_archive, task_defaults
from nightdesk.settings import Settings

settings = Settings.load()


@task(on_failure_callback=notify_failure)
def refit_and_relabel() -> None:
    from nightdesk.accounts import ADMIN
    from nightdesk.teaching import fitting, refits

    with opened_archive(in_background=True) as archive:
        if get_current_context()["dag_run"].run_type == "manual":
            refits.request(archive, ADMIN, start=False)
        fitting.catch_up(archive, nightly=True)


@dag(
    description="Learns from corrections, and relabels the archive.",
    doc_md=__doc__,
    schedule=CronTriggerTimetable(settings.schedule, timezone=settings.zone),
    start_date=datetime(2000, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
    default_args=task_defaults(settings),
    tags=["nightdesk"],
)
def refit() -> None:
    refit_and_relabel()


refit()
