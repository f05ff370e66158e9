"""A night is compared with those before it, and the operator hears of a difference."""

import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from pydantic import SecretStr
from sqlalchemy import update
from tests.nights import night, with_settings

from nightdesk import status
from nightdesk.catalog.tables import now, runs
from nightdesk.ingest.checks import compare_nights
from nightdesk.ingest.report import Tally

MIX = {"letter": 600, "invoice": 380}
USUAL = Tally(scans=1000, quarantined=10, pages=1000, blank=20, unsure=200, categories=MIX)


@pytest.fixture
def messages():
    received = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"json://127.0.0.1:{server.server_port}", received
        server.shutdown()


def test_each_jump_is_named_and_chance_is_not(archive):
    def warnings(**tonight):
        return compare_nights(archive, "run", USUAL.model_copy(update=tonight), USUAL, 1000)

    assert warnings(blank=30, unsure=230, categories={"letter": 560, "invoice": 410}) == []
    assert warnings(scans=5, quarantined=2, pages=3, blank=2, categories={"memo": 1}) == []
    assert warnings(blank=300, unsure=500, quarantined=200, categories={"memo": 700}) == [
        "30% of pages are blank; 2% is usual.",
        "50% of pages are unsure; 20% is usual.",
        "20% of scans are quarantined; 1% is usual.",
        "The mix of categories has shifted: 100% of pages are memo; 0% is usual.",
    ]


def test_a_night_with_no_scans_warns_through_apprise_and_does_not_fail(archive, messages):
    url, received = messages
    archive = with_settings(archive, notify_url=SecretStr(url))
    assert night(archive, kind="scheduled").warnings == []
    assert night(archive, kind="scheduled").warnings == ["No scans arrived since the last night."]
    (message,) = received
    assert message["type"] == "warning" and "No scans arrived" in message["message"]


def test_a_night_is_overdue_after_26_hours(archive):
    night(archive, kind="scheduled")
    assert status.overdue_since(archive) is None
    with archive.catalog.write() as db:
        db.execute(update(runs).values(finished=now() - timedelta(hours=27)))
    night(archive)
    assert status.overdue_since(archive) is not None
