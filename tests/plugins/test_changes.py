"""Scans that change, leave, come back or are forgotten."""

import io
from dataclasses import replace

import pyarrow.parquet as pq
import pytest
from sqlalchemy import select
from tests.nights import contents, night, scan, states, with_settings

from nightdesk import search, status
from nightdesk.bucket import Bucket
from nightdesk.catalog.tables import analyses
from nightdesk.check import check
from nightdesk.errors import NotFound, RunFailed
from nightdesk.filters import Filters
from nightdesk.forget import forget, scrub_index
from nightdesk.originals import open_original
from nightdesk_ml.errors import NightdeskError

KEYS = [
    "a b.jpg",
    "a+b.jpg",
    "a%20b.jpg",
    "caf\u00e9.jpg",
    "cafe\u0301.jpg",
    "<img src=x>/=1+1.jpg",
]


def shown(archive, **filters):
    return search.browse(archive, Filters(**filters), 100)


def test_keys_are_opaque(archive):
    for seed, key in enumerate(KEYS):
        archive.inbox.put(key, scan(seed))
    night(archive)
    assert states(archive) == dict.fromkeys(KEYS, "indexed")
    for hit in shown(archive):
        with open_original(archive, hit.document) as download:
            assert b"".join(download.chunks) == scan(KEYS.index(hit.key))
    assert search.subfolders(archive) == ["<img src=x>/"]


def test_an_overwritten_scan_shows_its_new_pages_and_nothing_of_the_old(archive):
    archive.inbox.put("a.tif", scan(1, pages=3))
    night(archive)
    old = shown(archive)[0]
    archive.inbox.put("a.tif", scan(2, pages=2))
    with pytest.raises(NotFound), open_original(archive, old.document):
        pass

    night(archive)

    assert [(hit.page, hit.page_count) for hit in shown(archive)] == [(1, 2), (2, 2)]
    assert old.document not in repr(contents(archive))
    assert not list(check(archive))


def test_a_half_written_scan_is_taken_up_once_it_is_whole(archive):
    archive.inbox.put("a.jpg", scan(1)[:3000])
    night(archive)
    assert [each.key for each in status.quarantine(archive, 10)] == ["a.jpg"]
    archive.inbox.put("a.jpg", scan(1))
    night(archive)
    assert states(archive) == {"a.jpg": "indexed"}


def test_the_same_bytes_under_a_new_etag_are_not_analysed_again(archive):
    padded = scan(1) + bytes(6 * 1024**2)
    archive.inbox.put("a.jpg", padded)
    night(archive)
    first = archive.inbox.stat("a.jpg").etag
    client, bucket = archive.inbox.client, archive.inbox.name
    client.put_object(bucket, "a.jpg", io.BytesIO(padded), len(padded), part_size=7 * 1024**2)
    assert archive.inbox.stat("a.jpg").etag != first

    report = night(archive)

    assert (report.selected, report.analysed.scans, report.sum.indexed) == (1, 0, 1)


def test_a_scan_past_a_limit_is_quarantined_until_it_is_retried_under_a_higher_one(archive):
    archive.inbox.put("large.jpg", scan(1) + bytes(1024**2))
    archive.inbox.put("long.tif", scan(2, pages=3))
    night(with_settings(archive, max_file_mb=1, max_pages=2))
    reasons = {each.key: each.reason for each in status.quarantine(archive, 10)}
    assert "1,048,576" in reasons["large.jpg"] and "limit is 2" in reasons["long.tif"]

    assert status.retry(archive) == 2
    assert night(archive).sum.indexed == 2


def test_a_removed_scan_stays_findable_and_a_copy_takes_its_place(archive):
    for key, seed in {"a.jpg": 1, "b.jpg": 1, "c.jpg": 2}.items():
        archive.inbox.put(key, scan(seed))
    night(archive)
    archive.inbox.delete(["a.jpg", "c.jpg"])

    report = night(archive)

    assert states(archive) == {"a.jpg": "missing", "b.jpg": "indexed", "c.jpg": "missing"}
    assert (report.sum.listed, report.sum.missing) == (1, 2)
    assert {hit.key: hit.missing for hit in shown(archive)} == {"b.jpg": False, "c.jpg": True}
    archive.inbox.put("c.jpg", scan(2))
    assert night(archive).sum.missing == 1


def test_an_empty_listing_is_not_read_as_deletion(archive):
    archive.inbox.put("a.jpg", scan(1))
    night(archive)
    archive.inbox.delete(["a.jpg"])
    with pytest.raises(RunFailed, match="Nothing was marked missing"):
        night(archive)
    assert states(archive) == {"a.jpg": "indexed"}


def test_forget_erases_all_that_was_derived_and_leaves_the_rest(archive, services):
    archive.inbox.put("secret.tif", scan(1, pages=2))
    archive.inbox.put("other.jpg", scan(2))
    night(archive)
    (document,) = {hit.document for hit in shown(archive) if hit.key == "secret.tif"}
    with pytest.raises(NightdeskError, match="still in the inbox"):
        forget(archive, ["secret.tif"])
    archive.inbox.delete(["secret.tif"])
    with pytest.raises(NotFound):
        forget(archive, ["secret.tif", "misspelt.tif"])
    assert len(shown(archive)) == 3

    assert forget(archive, ["secret.tif"]).documents == 1
    scrub_index(archive)

    assert [hit.key for hit in shown(archive)] == ["other.jpg"]
    assert document not in repr(contents(archive))
    (file,) = archive.work.entries("results/")
    rows = pq.read_table(io.BytesIO(archive.work.get(file.key)))["document"].to_pylist()
    assert rows == [shown(archive)[0].document]
    index_files = (services.home / "index").glob(f"{archive.settings.collection_prefix}*/**/*")
    index_files = [path for path in index_files if path.is_file()]
    assert index_files
    for path in [*archive.settings.home.glob("catalog.sqlite*"), *index_files]:
        assert b"secret.tif" not in path.read_bytes() and document.encode() not in path.read_bytes()
    with archive.catalog.read() as db:
        assert len(db.execute(select(analyses)).all()) == 1
    assert not list(check(archive))


def test_a_key_that_http_cannot_name_is_quarantined_and_costs_no_other(archive, monkeypatch):
    """MinIO admits no such key, but other S3 services do."""
    archive.inbox.put("a.jpg", scan(1))
    good = archive.inbox.stat("a.jpg")
    monkeypatch.setattr(Bucket, "entries", lambda _: [replace(good, key="../x"), good])
    night(archive)
    assert states(archive) == {"a.jpg": "indexed", "../x": "quarantined"}
