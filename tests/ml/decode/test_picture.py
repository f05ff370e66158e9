import numpy as np
import pillow_heif
import pytest
from PIL import Image
from tests.ml.decode.scans import colour_page, encoded, page, read, shows

pillow_heif.register_heif_opener()

STORED_FOR_ORIENTATION = {
    0: lambda p: p,
    1: lambda p: p,
    2: np.fliplr,
    3: lambda p: np.rot90(p, 2),
    4: np.flipud,
    5: lambda p: p.swapaxes(0, 1),
    6: np.rot90,
    7: lambda p: np.rot90(p, 2).swapaxes(0, 1),
    8: lambda p: np.rot90(p, -1),
    9: lambda p: p,
}


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags.tobytes()


@pytest.mark.parametrize(
    "kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF", "JPEG2000", "PPM"]
)
def test_each_format_is_known_by_its_content(tmp_path, kind):
    pages = read(tmp_path, encoded(colour_page(), kind))
    assert shows(pages, colour_page())
    assert (pages[0].number, pages[0].size) == (1, (240, 320))


@pytest.mark.parametrize("orientation", STORED_FOR_ORIENTATION)
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_exif_orientation_is_applied_once_and_an_illegal_one_ignored(tmp_path, kind, orientation):
    stored = STORED_FOR_ORIENTATION[orientation](page())
    pages = read(tmp_path, encoded(stored, kind, exif=exif(orientation)))
    assert shows(pages, page())
    assert pages[0].size == (240, 320)


@pytest.mark.parametrize("kind", ["HEIF", "AVIF"])
def test_a_phones_turn_is_applied_once(tmp_path, kind):
    assert shows(read(tmp_path, encoded(np.rot90(page()), kind, exif=exif(6))), page())


def test_damaged_exif_is_ignored(tmp_path):
    assert shows(read(tmp_path, encoded(page(), "JPEG", exif=b"Exif\0\0MM\0*\xff\xff")), page())


@pytest.mark.parametrize("kind", ["MPO", "GIF"])
def test_a_preview_or_later_frame_is_no_page(tmp_path, kind):
    later = [Image.fromarray(255 - page())]
    assert shows(read(tmp_path, encoded(page(), kind, save_all=True, append_images=later)), page())


@pytest.mark.parametrize("marker", [b"Adobe", b"Other"])
def test_cmyk_jpeg_keeps_white_paper(tmp_path, marker):
    data = encoded(colour_page(), "JPEG", "CMYK", quality=95).replace(b"Adobe", marker)
    assert shows(read(tmp_path, data), colour_page())


def test_cmyk_jpeg_that_is_not_inverted_keeps_white_paper(tmp_path):
    inks = Image.fromarray(colour_page()).convert("CMYK").point(lambda value: 255 - value)
    data = encoded(inks, "JPEG", quality=95).replace(b"Adobe", b"Other")
    assert shows(read(tmp_path, data), colour_page())


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("PNG", "RGBA"), ("PNG", "LA"), ("WEBP", "RGBA"), ("TIFF", "RGBA"), ("TIFF", "LA")],
)
def test_a_transparent_background_becomes_white(tmp_path, kind, mode):
    black_ink = np.dstack([np.zeros((320, 240, 3), np.uint8), 255 - page()])
    assert shows(read(tmp_path, encoded(black_ink, kind, mode)), page())


@pytest.mark.parametrize("kind", ["PNG", "GIF"])
def test_a_transparent_palette_entry_becomes_white(tmp_path, kind):
    image = Image.fromarray(page() // 255)
    image.putpalette([0, 0, 0, 9, 9, 9])
    assert shows(read(tmp_path, encoded(image, kind, transparency=1)), page(), within=0)


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize(
    ("gain", "offset"), [(257, 0), (256, 0), (16, 0), (4, 0), (1, 0), (1.6, 291), (8, 60000)]
)
def test_sixteen_bit_grey_looks_like_its_eight_bit_twin(tmp_path, kind, gain, offset):
    twin = page()
    twin[280:300] = 128
    deep = (twin.astype(float) * gain + offset).astype(np.uint16)
    assert shows(read(tmp_path, encoded(deep, kind)), twin, within=1)


def test_sixteen_bit_grey_keeps_the_tone_of_its_paper(tmp_path):
    twin = np.clip(page(), 60, 220)
    assert shows(read(tmp_path, encoded(twin.astype(np.uint16) * 257, "PNG")), twin, within=0)


def test_the_grain_of_an_empty_sixteen_bit_sheet_is_not_stretched(tmp_path):
    grain = np.random.default_rng(0).normal(60000, 200, (320, 240)).astype(np.uint16)
    assert read(tmp_path, encoded(grain, "PNG"))[0].pixels.min() > 240


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("dpi", [(0, 0), (1, 2), (300, 1), (300, 72), (65535, 40000)])
def test_an_absurd_dpi_is_unknown(tmp_path, kind, dpi):
    assert read(tmp_path, encoded(page(), kind, dpi=dpi))[0].size == (240, 320)


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_oblong_pixels_are_made_square(tmp_path, kind):
    assert shows(read(tmp_path, encoded(page()[::2], kind, dpi=(200, 100))), page())


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize(("max_side", "side"), [(None, 1283), (1283, 1283), (900, 641), (100, 80)])
def test_a_reduced_page_keeps_its_full_size_on_record(tmp_path, kind, max_side, side):
    (found,) = read(tmp_path, encoded(page(961, 1283), kind), max_side=max_side)
    assert found.size == (961, 1283)
    assert len(found.pixels) in (side, side + 1)
    assert shows([found], page(), within=12)


def test_a_page_within_the_side_is_left_exactly_as_it_is(tmp_path):
    assert np.array_equal(read(tmp_path, encoded(page(), "PNG"))[0].pixels, page())
