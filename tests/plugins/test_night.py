"""A night on real MinIO and the real index."""

from datetime import timedelta

from tests.nights import contents, night, scan, states, with_settings

from nightdesk import search
from nightdesk.catalog.tables import now
from nightdesk.filters import Filters
from nightdesk.ingest import data_docs


def test_every_object_is_accounted_for_and_a_second_run_changes_nothing(archive):
    objects = {
        "a/letter.jpg": scan(1),
        "a/three pages.pdf": scan(2, "invoice", pages=3),
        "b/copy+of%20it.jpg": scan(1),
        "b/broken.tif": b"II*\0 and no more",
        "b/broken again.tif": b"II*\0 and no more",
        "b/empty.png": b"",
        "b/Thumbs.db": b"litter",
        "c/": b"",
    }
    for key, data in objects.items():
        archive.inbox.put(key, data)

    report = night(with_settings(archive, batch_scans=2))

    assert states(archive) == {
        "a/letter.jpg": "indexed",
        "a/three pages.pdf": "indexed",
        "b/copy+of%20it.jpg": "duplicate",
        "b/broken.tif": "quarantined",
        "b/broken again.tif": "quarantined",
        "b/empty.png": "quarantined",
        "b/Thumbs.db": "ignored",
        "c/": "ignored",
    }
    assert str(report.sum) == (
        "8 listed = 2 indexed + 1 duplicate + 3 quarantined + 2 ignored + 0 waiting; 0 missing"
    )
    assert report.analysed.pages == 4
    before = contents(archive)
    assert len(before["points"]) == len(before["thumbnails"]) == 4
    assert all(row.reason for row in before["scans"] if row.state == "quarantined")
    (hit,) = search.browse(archive, Filters(folder="b"), 10)
    assert [each.key for each in hit.scans] == ["b/copy+of%20it.jpg", "a/letter.jpg"]

    again = night(archive)
    assert (again.selected, again.analysed.scans) == (0, 0)
    assert contents(archive) == before

    docs = [archive.work.get(key).decode() for key in data_docs.pages_of(archive, report.run)]
    assert any("look_length" in page for page in docs)
    assert not any("https://" in page or "letter.jpg" in page for page in docs)


def test_redo_all_analyses_again_and_leaves_the_same_pages_and_no_old_results(archive):
    for seed in range(3):
        archive.inbox.put(f"{seed}.jpg", scan(seed))
    night(archive)
    before, files = contents(archive), {entry.key for entry in archive.work.entries("results/")}

    report = night(archive, redo="all")

    assert "3 scans analysed again" in str(report)
    assert contents(archive) == before
    assert not files & {entry.key for entry in archive.work.entries("results/")}


def test_prefix_interval_and_dry_run_narrow_a_run(archive):
    for seed, key in enumerate(["tax_1/a.jpg", "taxX1/b.jpg", "TAX_1/c.jpg"]):
        archive.inbox.put(key, scan(seed))
    hour = timedelta(hours=1)

    assert night(archive, dry_run=True).selected == 3
    assert night(archive, kind="backfill", start=now() - 2 * hour, end=now() - hour).selected == 0
    assert set(states(archive).values()) == {"waiting"}

    night(archive, kind="backfill", start=now() - hour, end=now(), prefix="tax_")
    assert [key for key, state in states(archive).items() if state == "indexed"] == ["tax_1/a.jpg"]
