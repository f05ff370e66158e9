"""`backup` and `restore` as commands, from one home to an empty one."""

import io
import json
import tarfile

import pytest
from tests import stack
from tests.nights import contents, fresh_archive, night, scan

from nightdesk import backup, search
from nightdesk.archive import Archive
from nightdesk.check import check
from nightdesk.filters import Filters
from nightdesk.ingest.analyze import analyze
from nightdesk.ingest.discover import discover
from nightdesk.ingest.runs import Request
from nightdesk_ml.errors import NightdeskError


def test_a_backup_taken_in_mid_run_restores_whole_into_an_empty_home(services, tmp_path):
    archive, file, home = (
        fresh_archive(services, tmp_path / "old"),
        tmp_path / "b.tar",
        tmp_path / "new",
    )
    for key, data in {
        "a/caf\u00e9 1%.tif": scan(1, pages=2),
        "b.jpg": scan(2),
        "bad": b"?",
    }.items():
        archive.inbox.put(key, data)
    night(archive)
    archive.inbox.delete(["b.jpg"])
    archive.inbox.put("late.jpg", scan(3))
    analyze(archive, *discover(archive, "unfinished", Request()))
    before, hits = contents(archive), search.browse(archive, Filters(), 10)
    list(backup.backup(archive, file, originals=True))

    stack.configure(home)
    stack.nightdesk(home, "restore", file)

    with stack.services(home) as settings:
        restored = Archive(settings)
        after = contents(restored)
        assert all(after[part] == before[part] for part in ("pages", "points", "thumbnails"))
        assert search.browse(restored, Filters(), 10) == hits
        assert not list(check(restored))
        report = night(restored)
        assert (report.selected, report.sum.indexed, report.sum.missing) == (1, 2, 1)
        assert restored.inbox.get("late.jpg") == scan(3)
        assert (
            "already has an archive" in stack.nightdesk(home, "restore", file, check=False).stderr
        )
        stack.nightdesk(home, "backup", tmp_path)
        assert backup.saved_settings(next(tmp_path.glob("nightdesk-*.tar")))["profile"] == "fast"


def test_a_backup_that_is_cut_short_or_newer_is_refused(services, tmp_path):
    archive, file = fresh_archive(services, tmp_path / "home"), tmp_path / "b.tar"
    list(backup.backup(archive, file, originals=True))
    file.write_bytes(file.read_bytes()[:-20_000])
    with pytest.raises(NightdeskError, match="not a whole Nightdesk backup"):
        list(backup.restore(archive, file))

    manifest = json.dumps({"format": backup.FORMAT + 1}).encode()
    member = tarfile.TarInfo("manifest.json")
    member.size = len(manifest)
    with tarfile.open(file, "w") as tar:
        tar.addfile(member, io.BytesIO(manifest))
    with pytest.raises(NightdeskError, match="newer Nightdesk"):
        backup.saved_settings(file)
