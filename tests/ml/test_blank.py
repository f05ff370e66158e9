import cv2
import numpy as np
import pytest

from nightdesk_ml.blank import is_blank


def sheet(shade=255):
    return np.full((1000, 770), shade, np.uint8)


def scanned(pixels):
    """With uneven light, grain, dust, punched holes, a scanner's border and JPEG's blocks."""
    random = np.random.default_rng(0)
    pixels = pixels * np.linspace(0.8, 0.95, 770) + random.normal(0, 3, pixels.shape)
    pixels = pixels.clip(0, 255).astype(np.uint8)
    for x, y in random.integers(50, 720, (12, 2)):
        pixels[y : y + 2, x : x + 2] = 30
    for y in (365, 635):
        cv2.circle(pixels, (40, y), 10, 0, -1)
    pixels[:9], pixels[:, -14:], pixels[-3:], pixels[:, :2] = 20, 20, 90, 90
    return cv2.imdecode(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 60])[1], 0)


def written(text, at=(300, 400), shade=0, scale=0.4):
    return cv2.putText(sheet(), text, at, cv2.FONT_HERSHEY_SIMPLEX, scale, shade, 1, cv2.LINE_AA)


@pytest.mark.parametrize(
    "pixels",
    [sheet(), sheet(0), scanned(sheet()), np.full((900, 600, 3), (250, 235, 170), np.uint8)],
    ids=["white", "black", "scanned", "yellow"],
)
def test_an_empty_sheet_is_blank(pixels):
    assert is_blank(pixels)


def test_print_that_shows_through_from_the_back_is_no_mark():
    back = np.minimum.reduce([written("overleaf " * 8, (80, y), 235) for y in range(99, 900, 30)])
    assert is_blank(scanned(cv2.GaussianBlur(back, (0, 0), 1.5)))


@pytest.mark.parametrize("scan", [np.asarray, scanned])
@pytest.mark.parametrize(
    "pixels",
    [
        written("a faint line of pencil", shade=190),
        written("7", at=(380, 950)),
        written("a fax header", at=(60, 30)),
        cv2.line(sheet(), (300, 500), (400, 500), 170),
        cv2.rectangle(sheet(), (150, 200), (600, 800), 0, -1),
        np.repeat(np.linspace(255, 0, 1000).astype(np.uint8)[:, None], 770, 1),
    ],
    ids=["pencil", "digit", "header", "hairline", "block", "gradient"],
)
def test_the_least_mark_is_not_blank(pixels, scan):
    assert not is_blank(scan(pixels))


def test_a_line_that_broke_into_dots_is_not_blank():
    pixels = sheet()
    pixels[500:502, 300:400:6] = 0
    assert not is_blank(pixels)


def test_a_line_of_thirteen_thousandths_of_a_percent_is_not_blank():
    pixels = sheet()
    pixels[500, 300:400] = 200
    assert (pixels < 255).mean() == pytest.approx(0.00013, rel=0.01)
    assert not is_blank(pixels)


@pytest.mark.parametrize("shape", [(1, 1), (1, 1000), (1000, 3), (33, 1900), (65, 65, 3)])
def test_any_shape_has_an_answer(shape):
    assert is_blank(np.full(shape, 255, np.uint8))
