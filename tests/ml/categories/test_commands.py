import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from nightdesk_ml import generate
from nightdesk_ml.classify.card import ModelCard
from nightdesk_ml.errors import NightdeskError
from nightdesk_ml.training.categories.evaluation import (
    Answers,
    category_figures,
    mean_average_precision,
)
from nightdesk_ml.training.categories.folders import split_thirds
from nightdesk_ops.cli import app

OFFICE = {"Rechnungen | 2026": "invoice", "HR-7": "resume"}


@pytest.fixture
def nightdesk(tmp_path, monkeypatch):
    monkeypatch.setenv("NIGHTDESK_HOME", str(tmp_path / "home"))
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def filed(folder, seeds, kinds=OFFICE):
    for name, kind in kinds.items():
        (folder / name).mkdir(parents=True)
        for seed in seeds:
            generate.page(kind, seed).save(folder / name / f"{seed}.jpg")
    return folder


@pytest.mark.parametrize("profile", ["accurate", "fast"])
def test_a_few_files_a_folder_make_a_model_that_evaluate_measures(
    nightdesk, tmp_path, caplog, profile
):
    scans, model = filed(tmp_path / "scans", range(3)), tmp_path / "model"
    (scans / "HR-7" / "broken.jpg").write_bytes(b"not a picture")
    (scans / "HR-7" / "Thumbs.db").write_bytes(b"litter")
    shutil.copy(scans / "HR-7" / "0.jpg", scans / "HR-7" / "again.jpg")
    result = nightdesk("train", scans, "--out", model, "--profile", profile)
    assert "2 categories from 6 pages" in result.stdout
    assert "broken.jpg" in caplog.text and "is a copy" in caplog.text
    assert "Thumbs" not in caplog.text
    assert ModelCard.read(model).categories == tuple(sorted(OFFICE))

    new = filed(tmp_path / "new", [7, 8])
    lines = nightdesk("evaluate", new, "--model", model, "--gallery", scans, "--json").stdout
    figures = {line["name"]: line["value"] for line in map(json.loads, lines.splitlines())}
    assert figures["accuracy"] == 1
    assert figures["a rescan finds its original first, among 11"] == 1
    assert figures["mAP@10"] == pytest.approx(0.35)


@pytest.mark.parametrize(
    ("files", "out", "message"),
    [
        (["loose.jpg"], "model", "no subfolders with files"),
        (["a/1.jpg", "a/2.jpg"], "model", "only one category"),
        (["a/1.jpg", "a/2.jpg", "b/1.jpg"], "model", "Add scans to 'b'"),
        (["a/1.jpg"], "scans", "holds other files"),
        (["a/1.jpg"], "scans/model", "outside"),
    ],
)
def test_training_says_what_is_wrong_and_writes_nothing(nightdesk, tmp_path, files, out, message):
    for name in files:
        (path := tmp_path / "scans" / name).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    before = set(tmp_path.rglob("*"))
    with pytest.raises(NightdeskError, match=message):
        nightdesk("train", tmp_path / "scans", "--out", tmp_path / out, "--profile", "fast")
    assert set(tmp_path.rglob("*")) == before


def answers(truth, said=(), sure=(), looks=(), name="page"):
    paths = [Path(f"{name}{number}") for number in range(len(truth))]
    return Answers(paths, *map(np.array, (truth, said, sure, looks)))


def test_the_figures_on_a_case_worked_by_hand():
    measured = answers(
        truth=["form", "form", "form", "invoice", "receipt", "receipt", "receipt"],
        said=["form", "form", "invoice", "invoice", "invoice", "form", "form"],
        sure=[True, False, True, False, True, True, False],
    )
    figures = {f.name: f.value for f in category_figures(measured, ("form", "invoice"))}
    assert figures == pytest.approx(
        {
            "accuracy": 3 / 4,
            "mean recall": 5 / 6,
            "sure": 1 / 2,
            "right among the sure": 1 / 2,
            "recall of form": 2 / 3,
            "recall of invoice": 1,
            "receipt surely called anything but invoice": 1 / 3,
        }
    )


def test_average_precision_is_divided_by_ten_however_few_are_relevant():
    gallery = answers(["a", "b", "a"], looks=[[0.9], [0.8], [0.7]], name="other")
    figure = mean_average_precision(answers(["a"], looks=[[1.0]]), gallery)
    assert figure.value == pytest.approx((1 + 2 / 3) / 10)


def test_every_third_file_of_each_folder_is_for_validation():
    files = {Path(f"{folder}/{name}"): folder for folder in "ab" for name in "4321"}
    validation, measuring = split_thirds(files)
    assert set(validation) == {Path("a/3"), Path("b/3")}
    assert set(measuring) == set(files) - set(validation)
