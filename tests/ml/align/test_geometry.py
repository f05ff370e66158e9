import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.ml.align.scenes import FRAME, TILTED, page, photo

from nightdesk_ml.align import quads, straighten
from nightdesk_ml.align.edges import fit_edges
from nightdesk_ml.align.outline import rough_outline
from nightdesk_ml.align.scaling import shrink
from nightdesk_ml.records import Geometry
from nightdesk_ml.training.alignment.jaccard import jaccard

seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)
SQUARE = quads.rectangle(100, 100)


def offsets(most):
    values = st.lists(st.floats(-most, most), min_size=8, max_size=8)
    return values.map(lambda found: np.reshape(found, (4, 2)))


@seeded
@given(offsets(20), st.permutations(range(4)))
def test_corners_in_any_order_become_clockwise_from_the_top_left(offset, order):
    quad = SQUARE + offset
    assert np.array_equal(quads.clockwise(quad[list(order)]), quad)


@seeded
@given(offsets(20))
def test_corners_are_recovered_from_the_middles_of_the_sides(offset):
    quad = SQUARE + offset
    edge = quads.sides(quad)
    assert quads.meet(quad + 0.3 * edge, quad + 0.6 * edge) == pytest.approx(quad, abs=1e-6)


@seeded
@given(st.floats(0.3, 1.6), st.floats(-0.7, 0.7), st.floats(-0.5, 0.5), st.floats(0.6, 0.8))
def test_the_true_shape_is_recovered_from_the_perspective(ratio, pitch, yaw, focal):
    sheet = quads.rectangle(ratio, 1) - (ratio / 2, 0.5)
    in_space = sheet @ cv2.Rodrigues(np.array([pitch, yaw, 0.1]))[0][:, :2].T + (0.1, -0.1, 2)
    seen = in_space[:, :2] / in_space[:, 2:] * focal * np.hypot(*FRAME) + np.divide(FRAME, 2)
    assert quads.aspect_ratio(seen, FRAME) == pytest.approx(ratio, rel=0.05)


@seeded
@given(offsets(15), offsets(15))
def test_jaccard_is_the_same_from_any_viewpoint(error, view):
    matrix = quads.homography(SQUARE, SQUARE + view)
    found = SQUARE + error
    elsewhere = jaccard(quads.project(found, matrix), quads.project(SQUARE, matrix))
    assert elsewhere == pytest.approx(jaccard(found, SQUARE), abs=1e-4)


def test_jaccard_of_a_match_a_half_a_miss_and_a_twisted_outline():
    assert jaccard(TILTED + 1e-7, TILTED) == pytest.approx(1)
    far_half = quads.project(quads.rectangle(100, 50), quads.homography(SQUARE, TILTED))
    assert jaccard(far_half, TILTED) == pytest.approx(0.5, abs=1e-4)
    assert jaccard(None, TILTED) == 0
    assert jaccard(TILTED[[0, 2, 1, 3]], TILTED) == 0


@pytest.fixture(scope="module")
def on_desk():
    return photo(page())


@seeded
@given(offsets(9))
def test_rough_corners_are_moved_to_within_a_pixel(on_desk, error):
    fitted, support = fit_edges(on_desk, TILTED + error)
    assert np.abs(fitted - TILTED).max() < 1
    assert support.min() > 0.9


def test_a_side_with_no_edge_stays_where_it_is():
    fitted, support = fit_edges(np.full((*FRAME[::-1], 3), 200, np.uint8), TILTED)
    assert fitted == pytest.approx(TILTED)
    assert not support.any()


def test_an_empty_map_gives_no_outline():
    assert rough_outline([np.full((1, 2, 56, 56), -9, np.float32), np.ones(1)]) is None


@seeded
@given(st.floats(-15, 15), st.sampled_from([0, 90, 180, 270]), st.sampled_from([None, 90, 200]))
def test_deskewing_loses_no_corner_of_the_page(skew, rotation, max_side):
    pixels = np.full((400, 300), 255, np.uint8)
    for rows in (slice(16), slice(-16, None)):
        pixels[rows, :16] = pixels[rows, -16:] = 0
    drawn = straighten(pixels, Geometry((1200, 1600), None, rotation, skew), max_side)
    assert cv2.connectedComponents((drawn < 128).view(np.uint8))[0] == 1 + 4
    assert max_side is None or max(drawn.shape) == max_side


@pytest.mark.parametrize(("rotation", "skew"), [(90, 0), (0, 10), (270, -10), (180, 5)])
def test_turns_are_clockwise(rotation, skew):
    pixels = np.full((201, 201), 255, np.uint8)
    pixels[18:23, 98:103] = 0
    drawn = straighten(pixels, Geometry((201, 201), None, rotation, skew))
    down, right = np.argwhere(drawn < 128).mean(0) + 0.5 - np.divide(drawn.shape, 2)
    assert np.degrees(np.arctan2(right, -down)) % 360 == pytest.approx(rotation + skew, abs=0.7)


def test_a_straight_page_is_drawn_exactly_as_it_is():
    assert np.array_equal(straighten(page(), Geometry(page().shape[1::-1])), page())


@pytest.mark.parametrize("scale", [1, 0.5])
def test_a_crop_shows_the_page_from_pixels_at_any_scale(on_desk, scale):
    pixels = cv2.resize(on_desk, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    drawn = straighten(pixels, Geometry(FRAME, quads.as_corners(TILTED)), 300)
    wanted = cv2.resize(page(), drawn.shape[1::-1], interpolation=cv2.INTER_AREA)
    assert np.corrcoef(drawn[3:-3, 3:-3].ravel(), wanted[3:-3, 3:-3].ravel())[0, 1] > 0.8


@pytest.mark.parametrize("skew", [0, 3])
def test_fine_stripes_turn_grey_when_reduced(skew):
    stripes = np.tile(np.uint8([0, 255, 255]), (1500, 400))
    middle = straighten(stripes, Geometry((1200, 1500), skew=skew), 224)[40:-40, 40:-40]
    assert middle.mean() == pytest.approx(170, abs=3)
    assert middle.std() < stripes.std() / 5


@seeded
@given(*[st.integers(1, 300)] * 4)
def test_any_size_can_be_made_from_any_other(width, height, to_width, to_height):
    resized = shrink(np.full((height, width), 77, np.uint8), (to_width, to_height))
    assert resized.shape == (to_height, to_width)
    assert (resized == 77).all()
