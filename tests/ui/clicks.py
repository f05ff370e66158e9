"""How long a click takes until its thumbnails show, in the app of the home that is running.

python -m tests.ui.clicks [PEOPLE]

Each person is a tab in one Chromium, which competes with the app for the same cores.
"""

import asyncio
import statistics
import sys

from playwright.async_api import async_playwright
from tests import needs
from tests.ui.clerk import QUIET

from nightdesk.settings import Settings

_WALK = [".facets a", ".card", ".card", ".card", ".brand", ".pager a:last-child", ".brand"]
_ROUNDS, _REST_SECONDS = 3, 2
_CLICK = """async ([selector, round]) => {
  const links = document.querySelectorAll(selector), run = window.nightdesk.run;
  const start = performance.now();
  links[round % links.length].click();
  const inSight = (image) => image.getBoundingClientRect().top < innerHeight;
  const thumbnails = () => [...document.querySelectorAll(".picture img, [srcset]")].filter(inSight);
  while (window.nightdesk.run === run || !thumbnails().every((image) => image.complete)) {
    await new Promise((later) => setTimeout(later, 5));
  }
  return performance.now() - start;
}"""


async def _walk(page, person):
    times = []
    for turn in range(_ROUNDS):
        for selector in _WALK:
            if await page.locator(selector).count():
                times.append(await page.evaluate(_CLICK, [selector, person + turn]))
                await asyncio.sleep(_REST_SECONDS)
    return times


async def main(people):
    settings = Settings.load()
    form = {"name": "admin", "password": settings.admin_password.get_secret_value()}
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=needs.chromium(), args=QUIET)
        pages = [await browser.new_page(base_url=settings.app_url) for _ in range(people)]
        for page in pages:
            await page.request.post("/sign-in", form=form)
            await page.goto("/")
            await page.wait_for_function("() => window.nightdesk", timeout=120_000)
        walks = await asyncio.gather(*map(_walk, pages, range(people)))
    times = [each for walk in walks for each in walk]
    median, high = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    print(f"{people} at once, {len(times)} clicks: median {median:.0f} ms, 95% {high:.0f} ms")


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 1))
