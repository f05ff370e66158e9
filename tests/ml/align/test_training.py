import csv
import gzip
import re

import numpy as np
import pytest
from PIL import Image
from tests.ml.align.scenes import FRAME, TILTED, desk, page, photo
from tests.needs import shared_data
from typer.testing import CliRunner

from nightdesk_ml.align import SHIPPED, Aligner, bundle, quads
from nightdesk_ml.align.zoo import Design
from nightdesk_ml.errors import NightdeskError
from nightdesk_ml.records import RawPage
from nightdesk_ml.training.alignment import paint, sources
from nightdesk_ml.training.alignment.poses import random_pose
from nightdesk_ml.training.alignment.synthesis import Stock, example
from nightdesk_ops.cli import app

UPRIGHT = ("letter", "memo", "email", "resume")


def run(*words):
    result = CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def figure(output, label):
    line = next(line for line in output.splitlines() if line.startswith(label))
    return float(re.findall(r"\d+\.\d+", line)[0])


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    images = {f"pages/{category}.png": page(category) for category in UPRIGHT[:3]}
    images |= {"desks/wood.jpg": desk(), "photo.jpg": photo(page())}
    for name, pixels in images.items():
        (folder / name).parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(folder / name)
    rows = [("photo.jpg", split, "desk") for split in ("train", "train", "test")]
    with (folder / "corners.csv").open("w") as file:
        csv.writer(file).writerow(["file", "split", "source", *sources.CORNER_COLUMNS])
        for row in [*rows, ("desks/wood.jpg", "test", "empty")]:
            csv.writer(file).writerow([*row, *TILTED.ravel()])
    return folder


def train(data, network, out, *options):
    inputs = data / "pages", "--backgrounds", data / "desks", "--photos", data / "corners.csv"
    return run("train", network, *inputs, "--out", out, "--steps", 2, "--generated", 1, *options)


def differing(folder):
    names = (bundle.CORNERS, bundle.ORIENTATION)
    return [n for n in names if (folder / n).read_bytes() != (SHIPPED / n).read_bytes()]


def test_synthetic_corners_lie_on_the_synthetic_page(monkeypatch):
    monkeypatch.setattr(paint, "photograph", lambda rng, image: image)
    white, black = np.full((92, 72, 3), 255, np.uint8), np.zeros((99, 99, 3), np.uint8)
    rng, overlaps = np.random.default_rng(0), []
    for shown in (example(rng, Stock([white], [], [black], [], []), 224) for _ in range(150)):
        assert shown.image.shape == (224, 224, 3)
        if shown.photo:
            labelled, paper = paint.stencil(shown.quad * 224, 224) > 127, shown.image.max(2) > 90
            overlaps.append((labelled & paper).sum() / (labelled | paper).sum())
    # Piles, fingers and pale desks spoil the overlap of most examples, rightly.
    assert np.percentile(overlaps, 75) > 0.95


def test_poses_are_clockwise_and_some_leave_the_frame():
    rng = np.random.default_rng(0)
    poses = [random_pose(rng, []) for _ in range(300)]
    assert all(quads.area(pose) > 0 for pose in poses)
    assert 0.05 < np.mean([pose.min() < 0 or pose.max() > 1 for pose in poses]) < 0.2


def test_a_trained_corner_network_makes_a_complete_aligner(data, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    out = tmp_path / "point"
    train(
        data, "aligner", out, "--model-type", "point", "--model-cfg", "lcnet050", "--no-pretrained"
    )
    assert bundle.read_design(out) == Design("point", "lcnet050")
    assert differing(out) == [bundle.CORNERS]
    assert not list(out.glob("*.checkpoint"))
    upside_down = np.rot90(page(), 2).copy()
    assert Aligner.load(out).find(RawPage(1, upside_down, FRAME)).rotation == 180


def test_training_orientation_keeps_the_corners_and_overwrites_no_model(data, tmp_path):
    train(data, "orientation", tmp_path)
    assert differing(tmp_path) == [bundle.ORIENTATION]
    with pytest.raises(NightdeskError, match="holds a model already"):
        train(data, "orientation", tmp_path)


def test_evaluation_reports_by_source_scores_a_miss_zero_and_draws_the_worst(data, tmp_path):
    output = run("evaluate", "aligner", data, "--worst", tmp_path / "worst.png")
    assert figure(output, "desk") > 0.99
    assert figure(output, "empty") == 0
    assert figure(output, "mean") == pytest.approx(figure(output, "desk") / 2, abs=1e-4)
    colours = {colour for _, colour in Image.open(tmp_path / "worst.png").getcolors(10**6)}
    assert any(red < 40 and green > 160 for red, green, _ in colours)


def test_smartdocs_own_layout_is_read_and_reported_by_background(data, tmp_path):
    frame = tmp_path / "background01" / "letter001" / "frame_0001.jpeg"
    frame.parent.mkdir(parents=True)
    frame.write_bytes((data / "photo.jpg").read_bytes())
    corners = ",".join(map(str, TILTED[[0, 3, 2, 1]].ravel()))
    with gzip.open(tmp_path / "metadata.csv.gz", "wt") as file:
        file.write("bg_name,model_name,image_path,tl_x,tl_y,bl_x,bl_y,br_x,br_y,tr_x,tr_y\n")
        file.write(f"background01,letter001,{frame.relative_to(tmp_path)},{corners}\n")
    assert figure(run("evaluate", "aligner", tmp_path), "background01") > 0.99


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("", "no photos"),
        ("a.jpg,1,2,three", "Row 1 .* needs numbers"),
        ("a.jpg" + ",0" * 8, "enclose nothing"),
        ("a.jpg,0,0,9,0,9,9,0,9", "a.jpg can't be read"),
    ],
)
def test_bad_labels_are_refused_with_the_cause(tmp_path, row, message):
    (tmp_path / "corners.csv").write_text(f"file,{','.join(sources.CORNER_COLUMNS)}\n{row}")
    with pytest.raises(NightdeskError, match=message):
        run("evaluate", "aligner", tmp_path)


def test_a_sideways_page_fails_the_trials_of_an_upright_one(tmp_path):
    Image.fromarray(page()).save(tmp_path / "upright.png")
    Image.fromarray(np.rot90(page())).save(tmp_path / "sideways.png")
    output = run("evaluate", "flat", tmp_path, "--upright")
    assert figure(output, "turned back") == figure(output, "neither") == 50
    assert figure(output, "straightened") == figure(output, "not cropped") == 100
    assert "sideways.png" in output


def test_real_photos_are_outlined_well():
    assert figure(run("evaluate", "aligner", shared_data("photos")), "mean") >= 0.95


@pytest.mark.long
def test_real_scans_are_left_alone_turned_back_and_straightened():
    everything = run("evaluate", "flat", shared_data("pages/test"), shared_data("modern"))
    assert figure(everything, "not cropped") >= 99.5
    output = run(
        "evaluate", "flat", "--upright", *(shared_data(f"pages/test/{c}") for c in UPRIGHT)
    )
    assert figure(output, "neither") >= 98
    assert figure(output, "turned back") >= 97
    assert figure(output, "straightened") >= 95
