"""`nightdesk ingest` and `nightdesk status`."""

import json
import time
from contextlib import suppress
from datetime import UTC, datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from nightdesk_ml.errors import NightdeskError
from nightdesk_ops.terminal import printable, progress_bar

if TYPE_CHECKING:
    from nightdesk.archive import Archive
    from nightdesk.ingest.report import Report
    from nightdesk_ops.airflow_api import Airflow

DAG = "nightly_ingest"
_ROUNDS, _PATIENCE_SECONDS = 3, 60


class Redo(StrEnum):
    missing = "missing"
    stale = "stale"
    all = "all"


def register(app: typer.Typer, train: typer.Typer, evaluate: typer.Typer) -> None:
    app.command()(ingest)
    app.command()(status)


def ingest(
    redo: Annotated[
        Redo,
        typer.Option(
            help="missing: new scans. stale: also those of another model. all: every scan."
        ),
    ] = Redo.missing,
    prefix: Annotated[str, typer.Option(help="Only keys that start with this.")] = "",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count, and analyse nothing.")] = False,
) -> None:
    """Run the night's DAG now, and wait until every scan in the inbox is accounted for."""
    from nightdesk.archive import Archive
    from nightdesk_ops.airflow_api import Airflow

    archive = Archive()
    airflow = Airflow(archive.settings)
    if airflow.is_paused(DAG):
        raise NightdeskError(f"{DAG} is paused. Switch it on at {archive.settings.airflow_url}.")
    asked: dict[str, object] = {"redo": redo.value, "prefix": prefix, "dry_run": dry_run}
    for _ in range(_ROUNDS):
        report = _run(archive, airflow, asked)
        for line in str(report).splitlines():
            typer.echo(printable(line))
        if dry_run or prefix or not report.sum.waiting:
            break
        asked["redo"] = Redo.missing.value  # Scans changed or left while the run was at work.
    else:
        raise NightdeskError(
            f"{report.sum.waiting:,} scans still wait after {_ROUNDS} runs. If scans are "
            "arriving right now, run this again later; else see the log of `analyze`."
        )
    if report.sum.quarantined:
        typer.echo("`nightdesk quarantine` gives the reason for each quarantined scan.")


def _run(archive: "Archive", airflow: "Airflow", asked: dict[str, object]) -> "Report":
    from nightdesk.ingest.report import reports
    from nightdesk.status import progress

    asked_at, run = datetime.now(UTC), airflow.trigger(DAG, asked)
    link = f"{archive.settings.airflow_url}/dags/{DAG}/runs/{run}"
    typer.echo(f"Running {DAG}. It goes on if you press Ctrl-C: {link}", err=True)
    with progress_bar() as bar:
        task = bar.add_task("Listing the inbox", total=None)
        while (state := _state(airflow, run)) not in ("success", "failed"):
            if counts := progress(archive, run):
                done, total = counts
                doing = "Analysing" if done < total else "Publishing"
                bar.update(task, description=doing, completed=done, total=total)
            time.sleep(1)
    with archive.catalog.read() as db:
        found, recent = reports(db, 1, run), reports(db, 10)
    if state == "success":
        beside = [each for each in recent if each.dag_run != run and each.finished > asked_at]
        if count := sum(each.analysed.scans for each in beside):
            typer.echo(f"A run that was already under way analysed {count:,} scans. This one:")
        return found[0]
    said = "\n".join(map(printable, str(found[0]).splitlines())) + "\n" if found else ""
    raise NightdeskError(f"The run failed.\n{said}Its logs are at {link}")


def _state(airflow: "Airflow", run: str) -> str:
    """Waits out a restart of Airflow's API, which the run survives."""
    from nightdesk.errors import Outage

    for _ in range(_PATIENCE_SECONDS):
        with suppress(Outage):
            return airflow.run_state(DAG, run)
        time.sleep(1)
    return airflow.run_state(DAG, run)


def status(
    as_json: Annotated[bool, typer.Option("--json", help="One object of JSON.")] = False,
) -> None:
    """Show the services and the counts."""
    from nightdesk import status as standing
    from nightdesk.archive import Archive
    from nightdesk.ingest.report import reports
    from nightdesk_ops.stack import health

    archive = Archive()
    found, services = standing.status(archive), health(archive.settings)
    urls = {"app": archive.settings.app_url, "airflow": archive.settings.airflow_url}
    overdue = standing.overdue_since(archive)
    with archive.catalog.read() as db:
        last = next(iter(reports(db, 1)), None)
    if as_json:
        extra = {"urls": urls, "services": services, "overdue": bool(overdue)}
        last_run = last and last.model_dump(mode="json")
        scans = found.scans.model_dump()
        typer.echo(json.dumps(vars(found) | extra | {"scans": scans, "last_run": last_run}))
        return
    down = [name for name, answers in services.items() if not answers]
    lines = {
        "Services": f"not answering: {', '.join(down)}. Run `nightdesk up`." if down else "all up",
        "App": urls["app"],
        "Airflow": urls["airflow"],
        "Scans": str(found.scans),
        "Pages": f"{found.pages:,}",
        "Model": f"{found.profile} {found.model}",
    }
    if found.still_to_switch is not None:
        lines["Model"] += f"; a new one waits for {found.still_to_switch:,} documents"
    if last:
        verdict = " ".join(last.problems + last.warnings) or "No problems."
        lines["Last run"] = f"{last.finished.astimezone():%Y-%m-%d %H:%M}. {verdict}"
    if overdue:
        lines["Warning"] = (
            f"No night has finished well since {overdue.astimezone():%Y-%m-%d %H:%M}."
        )
    for name, line in lines.items():
        typer.echo(f"{name:<9} {printable(line)}")
