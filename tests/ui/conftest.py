"""One archive, app and browser for all tests here. A test undoes what others would trip over."""

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright
from pydantic import SecretStr
from tests import needs
from tests.nights import fresh_archive
from tests.ui import office
from tests.ui.clerk import QUIET, Clerk

_PATIENCE_MS = 45_000


@pytest.fixture(scope="session")
def archive(services, tmp_path_factory):
    own = {"timezone": "Europe/Berlin", "admin_password": SecretStr(office.PASSWORD)}
    archive = fresh_archive(services, tmp_path_factory.mktemp("office"), **own)
    office.fill(archive)
    return archive


@pytest.fixture(scope="session")
def app(archive):
    with office.running_app(archive.settings) as url:
        yield url


@pytest.fixture
def stranger(app):
    """A client that has not signed in."""
    with httpx.Client(base_url=app, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
def viewer(app):
    with httpx.Client(base_url=app, trust_env=False, timeout=60) as client:
        client.post("/sign-in", data={"name": "viewer", "password": office.PASSWORD})
        yield client


@pytest.fixture(scope="session")
def browser():
    """One profile, so that Streamlit's scripts are fetched once."""
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=needs.chromium(), args=QUIET)
        context = chromium.new_context(
            viewport={"width": 1280, "height": 800},
            ignore_https_errors=True,
            permissions=["clipboard-read", "clipboard-write"],
        )
        context.set_default_timeout(_PATIENCE_MS)
        yield context
        chromium.close()


@pytest.fixture
def clerk(browser, app):
    browser.clear_cookies()
    with browser.new_page() as page:
        clerk = Clerk(page, app)
        yield clerk
    assert clerk.mishaps == []
