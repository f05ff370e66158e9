"""A small archive with a little of everything in it, and the app as a process of its own."""

import ssl
import subprocess
import sys
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

import httpx
from sqlalchemy import select, update
from tests.nights import night, scan
from tests.stack import environment, eventually, free_ports
from tests.ui import papers

from nightdesk import accounts, search
from nightdesk.accounts import Role
from nightdesk.catalog.tables import pages, scans
from nightdesk.ids import page_id
from nightdesk.sync import sync
from nightdesk.text import store
from nightdesk_ml.reading.words import Reading, Word

PASSWORD = "open sesame"
CLAIMS = 50
ODD = "<img src=x onerror=alert(1)> [a](b) :red[x] **b** $x$ =1+1"
ODD_SCAN, ODD_BROKEN = f"odd/{ODD}/{ODD}.jpg", f"odd/{ODD}+%20.pdf"
LETTER, COPY = "post/letter.jpg", "copies/letter again.jpg"
PHOTO, LONG, TORN, GONE = "post/photo.jpg", "post/long.tif", "post/torn.tif", "post/gone.jpg"
RARE_WORD = Word("INV-2026/04417", (0.5, 0.25, 0.75, 0.3))
LATE_IN_UTC = datetime(2020, 3, 1, 23, 30, tzinfo=UTC)
"""Already the 2nd of March in the office."""


def fill(archive):
    inbox = {f"claims/{n:02}.jpg": papers.filled_form(n) for n in range(CLAIMS)}
    inbox |= {f"press/2020/{n}.jpg": scan(10 + n, "news_article") for n in range(12)}
    inbox |= {
        LETTER: scan(1),
        COPY: scan(1),
        GONE: scan(2),
        ODD_SCAN: scan(3),
        LONG: scan(4, "resume", pages=14),
        PHOTO: papers.photo("invoice", 5),
        "post/photo again.jpg": papers.photo("invoice", 5, quality=70),
        TORN: papers.with_bad_second_page(),
        "post/blank.jpg": papers.blank(),
        ODD_BROKEN: b"%PDF-1.4 and no more",
    }
    for key, data in inbox.items():
        archive.inbox.put(key, data)
    night(archive)
    archive.inbox.delete([GONE])
    night(archive)
    with archive.catalog.write() as db:
        db.execute(update(scans).where(scans.c.key == COPY).values(date=LATE_IN_UTC))
    _give_text(archive, LETTER, [[Word("Invoice", (0.1, 0.25, 0.3, 0.3)), RARE_WORD]])
    _give_text(archive, ODD_SCAN, [[Word(word, (0.1, 0.1, 0.2, 0.2)) for word in ODD.split()]])
    for role in (Role.VIEWER, Role.REVIEWER):
        accounts.add(archive, role, role, PASSWORD)


def page_of(archive, key, number=1):
    with archive.catalog.read() as db:
        document = db.scalar(select(scans.c.document).where(scans.c.key == key))
    return search.find(archive, page_id(document, number))


def _give_text(archive, key, lines):
    hit = page_of(archive, key)
    with archive.catalog.read() as db:
        row = db.execute(select(pages).where(pages.c.id == hit.id)).one()
    store.save(archive, [(row, Reading(lines, hit.geometry, "ocr"))])
    sync(archive)


@contextmanager
def running_app(settings, **changes):
    """Yields the app's URL. Whatever it is made to do, its log must hold no traceback or secret."""
    settings = settings.model_copy(update={"app_port": free_ports(1)[0], **changes})
    log = settings.home / f"app-{settings.app_port}.log"
    variables = environment(settings.home) | settings.as_variables()
    trusted = ssl.create_default_context(cafile=settings.tls_cert)

    def answers():
        assert process.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"{settings.app_url}/healthz", verify=trusted, trust_env=False).text

    with log.open("w") as out:
        command = [sys.executable, "-m", "nightdesk_ui"]
        process = subprocess.Popen(command, env=variables, stdout=out, stderr=out)
    try:
        eventually(answers, 120)
        yield settings.app_url
    finally:
        process.terminate()
        process.wait()
    said = log.read_text()
    assert "Traceback" not in said, said
    assert not any(each in said for each in (PASSWORD, settings.signing_key.get_secret_value()))
