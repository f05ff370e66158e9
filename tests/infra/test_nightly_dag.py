"""The main job through the commands and real Airflow."""

import json
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from sqlalchemy import update
from tests.nights import scan
from tests.stack import eventually, nightdesk

from nightdesk.airflow_plugin import NightFirst
from nightdesk.archive import Archive
from nightdesk.catalog.tables import scans
from nightdesk.ingest.report import reports
from nightdesk_ops.airflow_api import Airflow

DAG = "nightly_ingest"


def test_from_a_folder_to_a_search_and_a_backfill(stack, tmp_path):
    def lines(*arguments):
        return [json.loads(each) for each in nightdesk(stack.home, *arguments).stdout.splitlines()]

    files = {"a.jpg": scan(71), "copy.jpg": scan(71), "b.tif": scan(72, pages=2), "bad.pdf": b"?"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    nightdesk(stack.home, "upload", tmp_path, "--prefix", "dag")

    assert "0 waiting" in nightdesk(stack.home, "ingest").stdout

    (status,) = lines("status", "--json")
    assert status["scans"]["duplicate"] >= 1 and status["pages"] >= 3
    assert status["urls"] == {"app": stack.app_url, "airflow": stack.airflow_url}
    assert "dag/bad.pdf: " in nightdesk(stack.home, "quarantine").stdout
    best = lines("search", "--like", tmp_path / "a.jpg", "--json")[0]
    assert (set(best["keys"]), best["page"]) == ({"dag/a.jpg", "dag/copy.jpg"}, 1)
    assert best["score"] > 0.999
    same = lines("search", "--category", best["category"], "--folder", "dag", "--json")
    assert best["id"] in [hit["id"] for hit in same]
    assert "no category" in nightdesk(stack.home, "search", "--category", "x", check=False).stderr

    # Only a night that has ended can be backfilled, so one scan is made to have come in one.
    archive, airflow, then = Archive(stack), Airflow(stack), datetime.now(UTC) - timedelta(days=9)
    with archive.catalog.write() as db:
        db.execute(update(scans).where(scans.c.key == "dag/b.tif").values(modified=then))
    airflow.backfill(DAG, then - timedelta(days=1), then, {"redo": "all", "prefix": "dag/"})

    def backfilled():
        with archive.catalog.read() as db:
            return [each for each in reports(db, 100) if each.request.kind == "backfill"]

    (report,) = eventually(backfilled, 240)
    assert (report.analysed.scans, report.analysed.pages, report.problems) == (1, 2, [])
    assert report.request.start <= then < report.request.end


def test_the_night_goes_first_and_backfills_last():
    def weight(run_id):
        return NightFirst().get_weight(SimpleNamespace(run_id=run_id))

    now, old = (datetime.now(UTC) + timedelta(minutes=1)).isoformat(), "2020-01-01T02:00:00+00:00"
    assert weight(f"scheduled__{now}") > weight(f"manual__{now}") > weight(f"backfill__{old}")
    assert weight(f"scheduled__{old}") == weight(f"backfill__{old}")
