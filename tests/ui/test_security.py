"""Nothing without a session, nothing above one's role, and text that stays text."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from tests.nights import states
from tests.ui import office, papers
from tests.ui.office import page_of
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from nightdesk import accounts
from nightdesk.accounts import Role
from nightdesk.ingest import data_docs


@pytest.fixture
def private(archive):
    """An address of each kind that the app serves beside its views."""
    hit = page_of(archive, office.PHOTO)
    check = next(archive.work.entries(data_docs.PREFIX)).key.removesuffix(".html")
    return [
        f"/thumbnails/{hit.model}/{hit.document}/1",
        *(f"/pages/{hit.id}/{kind}" for kind in ("straightened", "as-scanned", "original", "pdf")),
        "/export/csv",
        "/export/zip?folder=copies/",
        f"/{check.rpartition('/')[0]}",
        f"/{check}",
    ]


def sign_in(client, name, password=office.PASSWORD, path="/sign-in", **options):
    return client.post(path, data={"name": name, "password": password}, **options)


def test_nothing_is_served_without_signing_in(stranger, viewer, private):
    streamlit = ["/", "/media/a.png", "/_stcore/host-config", "/_stcore/metrics", "/favicon.png"]
    for path in [*private, *streamlit, "/healthz/", "/sign-in/%2e%2e/export/csv"]:
        assert stranger.get(path).status_code == 401, path
    assert stranger.put("/_stcore/upload_file/a/b").status_code == 401
    for path in private:
        answer = viewer.get(path)
        assert answer.status_code == 200, path
        assert answer.headers["cache-control"] in ("no-store", "private, max-age=3600")


def test_the_websocket_needs_a_session_and_the_apps_own_origin(app, viewer):
    url = f"{app.replace('http', 'ws')}/_stcore/stream"
    cookie = {"Cookie": "; ".join(f"{name}={value}" for name, value in viewer.cookies.items())}
    for origin, headers in [(app, {}), ("http://127.0.0.1:1", cookie)]:
        with pytest.raises(InvalidStatus, match="403"):
            connect(url, origin=origin, additional_headers=headers, proxy=None)
    connect(url, origin=app, additional_headers=cookie, proxy=None).close()


def test_the_cookie_is_hidden_from_scripts_and_dead_after_sign_out(stranger):
    cookie = sign_in(stranger, "viewer").headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie
    assert stranger.post("/sign-out", headers={"Origin": "http://other.test"}).status_code == 403
    assert stranger.post("/sign-out").status_code == 303
    copied = {"Cookie": cookie.partition(";")[0]}
    assert stranger.get("/export/csv", headers=copied).status_code == 401


@pytest.mark.parametrize("wanted", ["//other.test", "/\\other.test", "http://other.test", "/\t/x"])
def test_sign_in_leads_to_no_other_site(stranger, wanted):
    assert sign_in(stranger, "admin", params={"next": wanted}).headers["location"] == "/"


def test_failed_sign_ins_are_slowed_and_a_huge_one_refused(stranger):
    answers = [sign_in(stranger, "<b>nobody", "guess") for _ in range(5)]
    assert [each.status_code for each in answers[:3]] == [401] * 3
    assert 429 in [each.status_code for each in answers[3:]]
    assert "<b>" not in answers[0].text
    assert sign_in(stranger, "admin", "x" * 100_000).status_code == 413


def test_originals_are_attachments_and_neither_they_nor_data_docs_can_run_scripts(
    viewer, archive, private
):
    original = viewer.get(f"/pages/{page_of(archive, office.ODD_SCAN).id}/original")
    assert original.headers["content-disposition"].startswith(
        "attachment; filename*=UTF-8''_img%20"
    )
    assert original.headers["content-type"] == "application/octet-stream"
    for answer in (original, viewer.get(private[-1])):
        assert answer.headers["content-security-policy"].startswith("sandbox; default-src 'none'")


def test_no_other_object_of_the_work_bucket_can_be_asked_for(viewer, archive):
    model = page_of(archive, office.LETTER).model
    for path in ["/data-docs/%2e%2e", f"/data-docs/%2e%2e/models%2f{model}.zip"]:
        assert viewer.get(path).status_code == 400
    assert viewer.get(f"/thumbnails/{model}/.hidden/1").text == "There is nothing at this address."


def test_the_outline_is_drawn_on_the_original(viewer, archive):
    image = viewer.get(f"/pages/{page_of(archive, office.PHOTO).id}/as-scanned").content
    pixels = np.asarray(Image.open(io.BytesIO(image)), dtype=int)
    for x, y in papers.PHOTO_CORNERS:
        near = pixels[y - 12 : y + 12, x - 12 : x + 12]
        assert (near[..., 1] - near[..., 0]).max() > 120


def test_keys_words_and_queries_stay_text(clerk):
    clerk.arrive("viewer", "/?folder=odd/")
    clerk.choose("Folder", f"odd/{office.ODD}/")
    clerk.sees(f"{office.ODD}.jpg", ".card")
    clerk.type("Search", office.ODD)
    clerk.sees("onerror=alert(1)>", ".snippet")
    clerk.cards.first.click()
    clerk.sees(office.ODD_SCAN, "aside")
    expect(clerk.page.locator(".words")).to_have_text(office.ODD)
    expect(clerk.page.locator("img[src=x], a[href=b]")).to_have_count(0)
    clerk.follow("Operations", ".bar")
    clerk.sees(office.ODD_BROKEN, "[aria-label=Quarantine]")
    expect(clerk.page.locator("img[src=x], a[href=b]")).to_have_count(0)


def test_a_role_holds_for_forms_that_are_already_on_the_screen(clerk, archive):
    accounts.add(archive, "temp", Role.ADMIN, office.PASSWORD)
    clerk.arrive("temp", "/operations")
    accounts.set_role(archive, "temp", Role.VIEWER)
    clerk.press("Retry all")
    clerk.sees("This needs the role admin")
    assert states(archive)[office.ODD_BROKEN] == "quarantined"
    expect(clerk.page.locator(".bar nav a")).to_have_text(["Archive", "Find similar", "Operations"])
    clerk.open_in_place("/review")
    clerk.sees("This needs the role reviewer")

    accounts.remove(archive, "temp")
    clerk.follow("Archive", ".bar")
    clerk.sees("You have been signed out")
    expect(clerk.cards).to_have_count(0)
    clerk.follow("Sign in again")
    expect(clerk.page.get_by_label("Password")).to_be_visible()
