"""The operator's view, and what staff see when something is wrong."""

import re
import socket
from datetime import timedelta

from playwright.sync_api import expect
from sqlalchemy import update
from tests.nights import fresh_archive, night, states
from tests.stack import certificate
from tests.ui import office

from nightdesk.catalog.tables import now, runs


def test_operations_shows_the_sum_the_charts_and_the_checks_and_retries_a_scan(clerk, archive):
    clerk.arrive("admin", "/operations")
    for term in ("71 listed", "69 indexed", "1 duplicate", "1 quarantined", "1 missing"):
        clerk.sees(term, ".sum")
    expect(
        clerk.page.locator("[data-testid=stVegaLiteChart] .mark-rect path").first
    ).to_be_visible()
    clerk.sees(office.TORN, "[aria-label='Bad pages']")
    with clerk.page.expect_popup() as opened:
        clerk.page.get_by_role("link", name="Data Docs").last.click()
    with opened.value as docs:
        docs.get_by_role("link").first.click()
        expect(docs.get_by_text("validated by Great Expectations")).to_be_visible()

    clerk.sees("cut short", "[aria-label=Quarantine]")
    clerk.press("Retry")
    clerk.sees("The next run will try 1 scan again.")
    assert states(archive)[office.ODD_BROKEN] == "waiting"
    night(archive)


def test_every_view_warns_when_no_night_has_finished_for_26_hours(clerk, archive):
    def began(hours_ago):
        with archive.catalog.write() as db:
            db.execute(update(runs).values(started=now() - timedelta(hours=hours_ago)))

    began(27)
    clerk.arrive("viewer")
    clerk.sees("No night has finished since")
    began(25)
    clerk.follow("Find similar")
    expect(clerk.page.get_by_text("No night has finished")).to_have_count(0)


def test_links_that_lead_nowhere_get_a_sentence(clerk):
    clerk.arrive("viewer")
    for path, sentence in [
        ("/page?id=nothing", "not in the archive"),
        ("/?since=yesterday", "This link is damaged"),
        ("/similar?example=old", "upload it again"),
        ("/?screen=9999&category=nothing", "No page was found"),
    ]:
        clerk.open_in_place(path)
        clerk.sees(sentence)


def test_services_that_are_down_get_a_sentence(clerk, archive):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        with office.running_app(archive.settings, s3_url=nowhere, qdrant_url=nowhere) as clerk.app:
            clerk.arrive("viewer", "/?folder=press/")
            expect(clerk.page.locator(".grid")).to_have_attribute(
                "data-images", re.compile("object store is not answering.*nightdesk up")
            )
            clerk.cards.first.click()
            clerk.sees("Likeliest categories")
            clerk.sees("The index is not answering")
            clerk.follow("Straightened PDF")
            clerk.sees("The object store is not answering")


def test_an_empty_archive_says_what_to_do_over_tls(clerk, archive, services, tmp_path):
    empty = fresh_archive(services, tmp_path, admin_password=archive.settings.admin_password)
    with office.running_app(empty.settings, **certificate(tmp_path)) as clerk.app:
        clerk.arrive("admin")
        assert clerk.page.url.startswith("https://")
        assert [c["secure"] for c in clerk.page.context.cookies() if c["httpOnly"]] == [True]
        clerk.sees("nightdesk upload FOLDER")
        for view, sentence in [("Review", "Nothing waits"), ("Operations", "No run has finished")]:
            clerk.follow(view, ".bar")
            clerk.sees(sentence)
        clerk.page.goto("about:blank")
