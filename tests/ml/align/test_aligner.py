import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from tests.ml.align.scenes import FRAME, TILTED, desk, find, page, photo, shipped, skewed

from nightdesk_ml import generate
from nightdesk_ml.align import SHIPPED, Aligner
from nightdesk_ml.align.flat import is_part_of_page, is_plainly_flat
from nightdesk_ml.errors import ModelError
from nightdesk_ml.records import Geometry
from nightdesk_ml.training.alignment.jaccard import jaccard
from nightdesk_ml.training.alignment.scripts import script_pages


def untouched(pixels):
    return find(pixels) == Geometry(pixels.shape[1::-1])


def slide(ground):
    pixels = np.full((750, 1200, 3), ground, np.uint8)
    cv2.putText(pixels, "Results for the third quarter", (150, 90), 0, 1.6, (255, 255, 255), 3)
    pixels[150:690, 200:1000] = cv2.resize(page("budget"), (800, 540), interpolation=cv2.INTER_AREA)
    return pixels


@pytest.mark.parametrize("category", sorted(set(generate.CATEGORIES) - {"handwritten"}))
def test_a_straight_page_is_left_exactly_as_it_is(category):
    assert untouched(page(category))


def test_wavy_handwriting_is_at_most_levelled():
    found = find(page("handwritten"))
    assert (found.corners, found.rotation) == (None, 0) and abs(found.skew) < 2


@pytest.mark.parametrize("turn", [90, 180, 270])
@pytest.mark.parametrize("category", ["letter", "invoice", "presentation"])
def test_a_turned_page_is_turned_back(category, turn):
    assert find(np.rot90(page(category), turn // 90)).rotation == turn


def test_figures_and_other_alphabets_are_not_stood_on_their_heads():
    assert [find(pixels).rotation for pixels in script_pages(30)] == [0] * 30


@pytest.mark.parametrize("angle", [-14.5, -4, -0.6, 1.3, 9])
@pytest.mark.parametrize("turn", [0, 90])
def test_a_skewed_page_is_levelled_whichever_way_up(angle, turn):
    found = find(skewed(page(), angle + turn))
    assert (found.corners, found.rotation) == (None, turn)
    assert found.skew == pytest.approx(angle, abs=0.15)


def test_a_black_border_neither_hides_the_skew_nor_costs_content():
    scan = cv2.cvtColor(skewed(page(), 3), cv2.COLOR_RGB2GRAY)
    scan[:25] = scan[-25:] = scan[:, :25] = scan[:, -25:] = 0
    found = find(scan)
    assert found.corners is None
    assert found.skew == pytest.approx(3, abs=0.15)


@pytest.mark.parametrize("tone", [0, 128, 235, 255])
def test_a_blank_page_with_specks_is_left_alone(tone):
    rng = np.random.default_rng(tone)
    pixels = rng.normal(tone, 2, (1100, 850)).clip(0, 255).astype(np.uint8)
    for x, y in rng.integers(20, 800, (12, 2)):
        pixels[y : y + 2, x : x + 2] = 0
    assert untouched(pixels)


def test_one_sideways_stamp_does_not_turn_an_empty_page():
    pixels = cv2.putText(np.full((850, 1100), 255, np.uint8), "2048177", (800, 800), 0, 0.7, 0, 2)
    assert untouched(np.rot90(pixels))


@pytest.mark.parametrize("shape", [(1, 1), (3, 1900), (1900, 33), (40, 40, 3)])
def test_odd_shapes_are_left_alone(shape):
    assert untouched(np.random.default_rng(0).integers(0, 256, shape, np.uint8))


@pytest.mark.parametrize("ground", [(0, 0, 0), (20, 40, 110), (130, 130, 130)])
def test_a_dark_slide_is_not_cropped_to_its_panel(ground):
    assert untouched(slide(ground))


def test_a_square_panel_is_part_of_the_page_only_if_there_is_print_around_it():
    panel = np.array([[200, 150], [1000, 150], [1000, 690], [200, 690]], float)
    pixels = slide((20, 40, 110))
    assert is_part_of_page(pixels, panel)
    pixels[:140] = pixels[0, 0]
    assert not is_part_of_page(pixels, panel)


def test_a_form_on_tinted_paper_is_not_cropped_to_its_frame():
    form = cv2.rectangle(page("form").copy(), (60, 160), (770, 900), (0, 0, 0), 5)
    assert untouched((form * (0.9, 0.86, 0.7)).astype(np.uint8))


def test_an_off_white_scan_is_plainly_flat_but_a_page_on_a_white_desk_is_not():
    scan = page("memo")[..., 1] * 0.93 + np.random.default_rng(0).normal(
        0, 2, page("memo").shape[:2]
    )
    assert is_plainly_flat(scan.clip(0, 255).astype(np.uint8))
    on_white = np.full((1400, 1200), 232, np.uint8)
    on_white[200:1200, 200:1000] = scan[:1000, :800].clip(0, 255)
    assert not is_plainly_flat(on_white)


def test_a_photo_of_no_document_is_left_alone():
    assert untouched(desk(grain=25))
    assert untouched(skewed(desk(grain=25), 6)[200:-200, 200:-200])


@pytest.mark.parametrize(
    "ground",
    [desk(), desk((15, 15, 18), 2), desk((212, 212, 208), 1)],
    ids=["wood", "black", "white"],
)
def test_a_photographed_page_is_found(ground):
    assert np.abs(find(photo(page(), ground=ground)).corners - TILTED).max() < 3


def test_corners_are_in_the_coordinates_of_the_full_size_and_grey_will_do():
    grey = cv2.cvtColor(photo(page()), cv2.COLOR_RGB2GRAY)
    found = find(grey, size=(3 * FRAME[0], 3 * FRAME[1]))
    assert np.abs(found.corners - 3 * TILTED).max() < 9


def test_a_covered_corner_is_where_the_edges_meet():
    covered = cv2.circle(photo(page()), (850, 1110), 75, (200, 150, 120), -1)
    assert np.abs(find(covered).corners - TILTED).max() < 5


def test_a_corner_may_lie_outside_the_frame():
    quad = np.array([[260, 130], [1030, 330], [780, 1190], [40, 1000]], float)
    assert jaccard(np.array(find(photo(page(), quad)).corners), quad) > 0.985


def test_a_page_photographed_upside_down_is_cropped_and_then_turned():
    found = find(photo(np.rot90(page(), 2)))
    assert (found.rotation, found.skew) == (180, 0)
    assert np.abs(found.corners - TILTED).max() < 3


def test_a_cached_aligner_loads_without_torch():
    shipped()
    load = "from nightdesk_ml.align import *; import sys; Aligner.load(SHIPPED)"
    subprocess.run([sys.executable, "-c", f"{load}; assert 'torch' not in sys.modules"], check=True)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.json", json.dumps({"format": 99}), "has format 99"),
        ("model.json", "{", "is damaged"),
        ("orientation.safetensors", "cut short", "is damaged"),
        ("corners.safetensors", None, "has no corners.safetensors"),
    ],
)
def test_a_bad_folder_is_refused_with_the_cause(tmp_path, name, content, message):
    folder = shutil.copytree(SHIPPED, tmp_path / "aligner")
    (folder / name).write_text(content) if content else (folder / name).unlink()
    with pytest.raises(ModelError, match=message):
        Aligner.load(folder)
