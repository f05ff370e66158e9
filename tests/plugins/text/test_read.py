"""Reading as scans come, change and go, and as things fail."""

import io
import shutil
from concurrent.futures import Future
from dataclasses import asdict, replace

import pytest
from sqlalchemy import select, update
from tests.nights import night, with_settings
from tests.plugins.text.pages import keys, printed, read, search

from nightdesk import models
from nightdesk.catalog import tables
from nightdesk.catalog.text_tables import readings
from nightdesk.check import check
from nightdesk.forget import forget
from nightdesk.text import store
from nightdesk.text.page import page_text
from nightdesk.text.progress import failures, progress
from nightdesk_ml.errors import BadFile, NightdeskError
from nightdesk_ml.reading.reader import Reader


@pytest.fixture
def archive(archive, tesseract):
    for date, (key, texts) in enumerate(
        {"old.tif": ["Walrus"], "new.tif": ["Otter", "Heron"]}.items()
    ):
        data = printed(*(f"{text} seen on the river bank\nby the warden" for text in texts))
        archive.inbox.put_stream(key, io.BytesIO(data), len(data), 1e9 + date)
    night(archive)
    return archive


def stored(archive):
    with archive.catalog.read() as db:
        return len(db.execute(select(readings)).all()), len(list(archive.work.entries("text/")))


def test_names_need_no_reading_and_follow_their_scans(archive):
    assert keys(archive, "old.tif")[0] == "old.tif" and keys(archive, "walrus") == []
    assert page_text(archive, search(archive, "old")[0].hit) is None
    archive.inbox.put("renamed.tif", archive.inbox.get("old.tif"))
    night(archive)
    assert keys(archive, "renamed") == ["renamed.tif"]

    read(archive)
    archive.inbox.delete(["old.tif"])
    forget(archive, ["old.tif"])

    assert keys(archive, "old") == [] and keys(archive, "walrus") == ["renamed.tif"]


def test_runs_are_bounded_begin_with_the_newest_and_resume(archive):
    assert read(archive, dry_run=True).sum.waiting == 3
    first = read(archive, seconds=0)
    assert (first.read, first.more, first.sum.waiting) == (1, True, 2)
    assert keys(archive, "river") == ["new.tif"]
    assert read(archive, prefix="old").read == 1
    last = read(archive)
    assert (last.read, last.more, last.sum.read) == (1, False, 3)

    asked = tables.now()
    assert read(archive, asked, seconds=0, redo="all").read == 1
    assert len(keys(archive, "river")) == 3
    assert read(archive, asked, redo="all").read == 2
    assert read(archive, redo="stale").read == 0
    assert read(with_settings(archive, languages="deu"), redo="stale", prefix="old").read == 1


def test_a_page_that_fails_is_recorded_and_costs_no_other(archive, monkeypatch):
    with pytest.raises(NightdeskError, match="'xyz', which Tesseract does not have"):
        read(with_settings(archive, languages="eng+xyz"))
    sound, failed = Reader.read, Future()
    failed.set_result(BadFile("too slow to read"))
    with monkeypatch.context() as patch:
        patch.setattr(Reader, "read", lambda *given: failed if given[2] == 2 else sound(*given))
        total = read(archive).sum
    assert (total.read, total.failed, total.waiting) == (2, 1, 0)
    assert [(each.key, each.page) for each in failures(archive, 9)] == [("new.tif", 2)]
    assert page_text(archive, search(archive, "new")[1].hit).error == "too slow to read"

    assert read(archive).read == 0
    assert read(archive, redo="stale").sum.read == 3


def test_text_goes_with_its_document(archive, monkeypatch):
    read(archive, prefix="new")
    archive.inbox.put("new.tif", printed("Badger in the orchard"))
    night(archive)
    assert stored(archive) == (0, 0) and keys(archive, "otter") == []

    archive.inbox.delete(["old.tif"])
    night(archive)
    assert (read(archive).sum.missing, stored(archive)) == (1, (1, 1))

    sound = Reader.read

    def forgotten_meanwhile(*given):
        archive.inbox.delete(["new.tif"])
        forget(archive, ["new.tif"])
        return sound(*given)

    monkeypatch.setattr(Reader, "read", forgotten_meanwhile)
    read(archive, redo="all")
    assert stored(archive) == (0, 0)


def test_a_lost_index_and_a_new_model_get_the_text_with_no_ocr(archive, tmp_path):
    read(archive)
    hit = search(archive, "heron")[0].hit
    archive.index(hit.model).drop()
    night(archive)
    assert keys(archive, "heron") == ["new.tif"]

    folder = shutil.copytree(models.configured(archive.settings).encoder, tmp_path / "model")
    with (folder / "model.json").open("a") as card:
        card.write("\n")
    archive = with_settings(archive, model=folder)
    assert night(archive, redo="stale").model != hit.model
    assert keys(archive, "heron") == ["new.tif"] and progress(archive).read == 3
    assert not list(check(archive))

    left, top, right, bottom = page_text(archive, hit).words[0].box
    upside_down = replace(hit.geometry, rotation=180)
    box = page_text(archive, replace(hit, geometry=upside_down)).words[0].box
    assert box == pytest.approx((1 - right, 1 - bottom, 1 - left, 1 - top), abs=1e-4)
    with archive.catalog.write() as db:
        realigned = update(tables.pages).where(tables.pages.c.id == hit.id)
        db.execute(realigned.values(geometry=asdict(upside_down)))
    assert read(archive, redo="stale").read == 1


def test_text_lost_from_the_bucket_is_read_again(archive):
    read(archive)
    hit = search(archive, "heron")[0].hit
    archive.work.delete([store.text_key(hit.document, hit.page)])
    archive.work.put("text/stray", b"")
    assert store.audit(archive) == ([hit.id], ["text/stray"])

    archive.index(hit.model).drop()
    night(archive)

    assert keys(archive, "heron") == [] and keys(archive, "otter") == ["new.tif"]
    assert read(archive).read == 1 and keys(archive, "heron") == ["new.tif"]
