import os

from tests.nights import night, scan

from nightdesk import search
from nightdesk.filters import Filters
from nightdesk.upload import find_files, label_by_folder, upload


def send(archive, folder, **options):
    files = find_files(folder, "", archive.settings.home)
    return {done.key: done.outcome for done in upload(archive, files, **options)}


def test_keys_follow_the_folder_and_keep_the_files_own_time(archive, tmp_path):
    folder = tmp_path / "my scans"
    (folder / "tax").mkdir(parents=True)
    (folder / "tax" / "a b.tif").write_bytes(b"a")
    os.utime(folder / "tax" / "a b.tif", (10**9, 10**9))
    (folder / os.fsdecode(b"caf\xe9.tif")).write_bytes(b"b")
    (folder / "tax" / "loop").symlink_to(folder)
    (folder / "dangling.tif").symlink_to("nowhere")

    outcomes = send(archive, folder)

    assert outcomes == {"tax/a b.tif": "added", "caf%E9.tif": "added", "dangling.tif": "failed"}
    with archive.inbox.open("tax/a b.tif") as download:
        assert download.date.year == 2001
    assert send(archive, folder)["tax/a b.tif"] == "unchanged"


def test_a_reused_name_loses_no_original_unless_asked(archive, tmp_path):
    file = tmp_path / "scan001.tif"
    file.write_bytes(b"Mon")
    send(archive, file)
    file.write_bytes(b"Monday")
    assert send(archive, file) == {"scan001.tif": "replaced"}

    file.write_bytes(b"Friday")
    ((beside, outcome),) = send(archive, file).items()
    assert outcome == "renamed" and beside.startswith("scan001~") and beside.endswith(".tif")
    assert send(archive, file) == {beside: "unchanged"}
    assert [archive.inbox.get(key) for key in ("scan001.tif", beside)] == [b"Monday", b"Friday"]

    send(archive, file, replace=True)
    assert archive.inbox.get("scan001.tif") == b"Friday"


def test_the_homes_secrets_are_never_uploaded(archive, tmp_path):
    (tmp_path / "a.tif").write_bytes(b"a")
    assert archive.settings.home.parent == tmp_path
    assert send(archive, tmp_path) == {"a.tif": "added"}


def test_folder_names_become_corrections(archive, tmp_path):
    top = tmp_path / "filed"
    for seed, folder in enumerate(["News Article", "Planning appeals/2024"]):
        (top / folder).mkdir(parents=True)
        (top / folder / "a.jpg").write_bytes(scan(seed))
        (top / folder / "Thumbs.db").write_bytes(b"litter")
    names = label_by_folder(archive, top, find_files(top, "", archive.settings.home))
    send(archive, top)
    night(archive)
    hits = sorted(search.browse(archive, Filters(), 10), key=lambda hit: hit.key)
    assert [(hit.category, hit.corrected) for hit in hits] == [(name, True) for name in names]
    assert names[0] == "news_article"
