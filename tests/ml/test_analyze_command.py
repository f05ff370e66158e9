import json
import os

import pytest
from tests.ml.decode.scans import group4, page, saved
from tests.ml.decode.test_tiff import retagged
from typer.testing import CliRunner

from nightdesk_ml.bundle import Bundle
from nightdesk_ml.errors import NightdeskError
from nightdesk_ops.cli import app

ODD_NAME = os.fsdecode(b"[red]\x1b[2J\n\xff =1+1.tif")


@pytest.fixture
def analyze(tmp_path, monkeypatch):
    monkeypatch.setenv("NIGHTDESK_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("NIGHTDESK_PROFILE", "fast")
    return lambda *arguments: CliRunner().invoke(app, ["analyze", *map(str, arguments)])


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "scans"
    (folder / "__MACOSX").mkdir(parents=True)
    (folder / "loop").symlink_to(folder)
    for litter in ("Thumbs.db", "__MACOSX/a.tif"):
        saved(folder, b"litter", litter)
    saved(folder, retagged(group4(page(), page(), page()), 1, Compression=12345), ODD_NAME)
    return folder


def test_json_has_a_line_for_each_page_and_none_for_litter(analyze, folder):
    result = analyze(folder, "--json", "--vectors")
    first, bad, third = map(json.loads, result.stdout.splitlines())
    assert result.exit_code == 0
    assert (first["file"], first["page"], third["page"]) == (str(folder / ODD_NAME), 1, 3)
    assert first["category"] in Bundle.shipped("fast").card.categories
    assert 0 < first["confidence"] <= 1
    assert (first["blank"], first["corners"], first["skew"]) == (False, None, 0)
    assert first["rotation"] in (0, 90, 180, 270)
    assert isinstance(first["unsure"], bool)
    assert len(first["vector"]) == 128
    assert (bad["page"], bad["error"].split(":")[0]) == (2, "unknown compression")


def test_each_unusable_file_gives_one_line_and_the_command_fails(analyze, tmp_path, monkeypatch):
    monkeypatch.setenv("NIGHTDESK_MAX_PAGES", "1")
    long, gone = saved(tmp_path, group4(page(), page())), tmp_path / "gone"
    result = analyze(gone, long, "--json")
    assert list(map(json.loads, result.stdout.splitlines())) == [
        {"file": str(gone), "error": "not found: there is no such file or folder"},
        {"file": str(long), "error": "too many pages: the limit is 1 a file"},
    ]
    assert isinstance(result.exception, NightdeskError)
    assert str(result.exception) == "2 of 2 files could not be used."


def test_an_odd_name_stays_text_in_the_table(analyze, folder):
    header, *rows = analyze(folder).stdout.splitlines()
    assert header.split()[:3] == ["Page", "Category", "Confidence"]
    assert [row.split()[0] for row in rows] == ["1", "2", "3"]
    assert rows[0].endswith(r"/[red]\x1b[2J\n\udcff =1+1.tif")


def test_a_model_of_another_profile_is_refused(analyze, folder):
    result = analyze(folder, "--profile", "accurate", "--model", Bundle.shipped("fast").encoder)
    assert "Leave out --profile" in str(result.exception)
