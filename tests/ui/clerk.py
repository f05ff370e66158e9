"""Someone at a browser. Whatever they do, it must ask no other host and run no stray script."""

from contextlib import suppress

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect
from tests.ui.office import PASSWORD

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Clerk:
    def __init__(self, page, app):
        self.page, self.app = page, app
        self.cards = page.locator(".card")
        self.mishaps, self.loads = [], 0
        page.on("request", self._note)
        page.on("dialog", lambda dialog: self.mishaps.append(dialog.message))
        page.on("pageerror", lambda error: self.mishaps.append(error.message))

    def arrive(self, name, path="/"):
        form = {"name": name, "password": PASSWORD}
        self.page.request.post(f"{self.app}/sign-in", form=form, max_redirects=0)
        self.page.goto(self.app + path)
        self.page.wait_for_function("() => window.nightdesk")

    def open_in_place(self, path):
        """As the Back button would, which is quicker than loading the app again."""
        script = "history.pushState({}, '', path); dispatchEvent(new PopStateEvent('popstate'))"
        self.page.evaluate(f"path => {{ {script} }}", path)

    def settle(self):
        self.page.wait_for_selector('[data-test-script-state="notRunning"]')

    def follow(self, name, within="body"):
        self.page.locator(within).get_by_role("link", name=name).first.click()

    def press(self, name, within="body"):
        self.settle()
        self.page.locator(within).get_by_role("button", name=name, exact=True).first.click()

    def choose(self, label, option):
        """A list closes when the view scrolls, as it may just after a click, so open it again."""
        box = self.page.get_by_role("combobox", name=label)
        for _ in range(8):
            self.settle()
            box.click()
            with suppress(PlaywrightTimeout):
                return self.page.get_by_role("option", name=option, exact=True).click(timeout=5000)
            self.page.keyboard.press("Escape")
        raise AssertionError(f"{label!r} offers no {option!r}")

    def type(self, label, words):
        self.settle()
        box = self.page.get_by_role("textbox", name=label, exact=True)
        box.fill(words)
        box.press("Enter")

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.get_by_role("link", name=name, exact=True).click()
        return started.value

    def sees(self, text, within="body"):
        expect(self.page.locator(within).get_by_text(text).first).to_be_visible()

    def sees_heading(self, text):
        expect(self.page.get_by_role("heading", name=text)).to_be_visible()

    def sees_picture(self, selector):
        self.page.wait_for_function("s => document.querySelector(s)?.naturalWidth", arg=selector)

    def _note(self, request):
        self.loads += request.is_navigation_request()
        if not request.url.removeprefix("blob:").startswith((f"{self.app}/", "data:")):
            self.mishaps.append(request.url)
