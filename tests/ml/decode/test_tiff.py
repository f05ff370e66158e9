import io

import numpy as np
import pytest
import tifffile
from tests.ml.decode.scans import colour_page, encoded, group4, page, read, shows
from tests.ml.decode.test_picture import STORED_FOR_ORIENTATION

from nightdesk_ml.errors import BadFile
from nightdesk_ml.records import BadPage


def tiff(*pages, **options):
    """Each page is its samples, or its samples and their own options."""
    buffer = io.BytesIO()
    with tifffile.TiffWriter(buffer, **options) as writer:
        for each in pages:
            samples, own = each if isinstance(each, tuple) else (each, {})
            writer.write(samples, metadata=None, **own)
    return buffer.getvalue()


def retagged(data, index=0, **tags):
    buffer = io.BytesIO(data)
    with tifffile.TiffFile(buffer) as file:
        for name, value in tags.items():
            file.pages[index].tags[name].overwrite(value)
    return buffer.getvalue()


def test_a_fax_is_resampled_to_square_pixels(tmp_path):
    pages = read(tmp_path, group4(page(408, 196), dpi=(204, 98)))
    assert pages[0].size == (408, 408)
    assert shows(pages, page(408, 408), within=12)


def test_a_fax_measured_in_centimetres_is_resampled_too(tmp_path):
    data = tiff((page(400, 200), {"resolution": (80, 40), "resolutionunit": "CENTIMETER"}))
    assert read(tmp_path, data)[0].size == (400, 400)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("codec", ["group4", "tiff_lzw"])
def test_orientation_is_applied_once_by_either_library(tmp_path, orientation, codec):
    stored = STORED_FOR_ORIENTATION[orientation](page())[::2] > 127
    data = encoded(stored, "TIFF", compression=codec, tiffinfo={274: orientation}, dpi=(200, 100))
    pages = read(tmp_path, data)
    assert pages[0].size == (240, 320)
    assert shows(pages, page(), within=6)


@pytest.mark.parametrize(
    ("codec", "mode"),
    [
        *[(codec, "1") for codec in ("group3", "group4", "tiff_ccitt", "packbits", "raw")],
        *[("jpeg", mode) for mode in ("L", "RGB", "YCbCr", "CMYK")],
        *[("tiff_lzw", mode) for mode in ("P", "CMYK", "YCbCr")],
        ("tiff_adobe_deflate", "F"),
    ],
)
def test_each_codec_and_mode_shows_the_page(tmp_path, codec, mode):
    assert shows(read(tmp_path, encoded(page(), "TIFF", mode, compression=codec)), page())


@pytest.mark.parametrize("layout", [{}, {"bigtiff": True}, {"byteorder": ">"}])
def test_size_mode_and_codec_may_change_between_pages(tmp_path, layout):
    deep = page().astype(np.uint16) * 257
    data = tiff(
        (page() < 128, {"photometric": "miniswhite"}),
        (colour_page(400, 200), {"compression": "jpeg"}),
        (~deep, {"photometric": "miniswhite", "compression": "zlib"}),
        (np.moveaxis(colour_page(), -1, 0), {"photometric": "rgb", "planarconfig": "separate"}),
        (colour_page().astype(np.uint16) * 257, {"tile": (64, 64), "compression": "lzw"}),
        (page() // 17, {"bitspersample": 4}),
        **layout,
    )
    expected = page(), colour_page(400, 200), page(), colour_page(), colour_page(), page()
    assert shows(read(tmp_path, data), *expected)


def test_premultiplied_transparency_becomes_white(tmp_path):
    half_grey = np.full((40, 30, 4), (64, 64, 64, 128), np.uint8)
    data = tiff((half_grey, {"photometric": "rgb", "extrasamples": ["assocalpha"]}))
    assert shows(read(tmp_path, data), np.full((40, 30), 191), within=1)


@pytest.mark.parametrize("scale", [1, 257])
def test_a_palette_may_hold_eight_bit_values(tmp_path, scale):
    colours = np.tile(np.arange(255, -1, -1, dtype=np.uint16) * scale, (3, 1))
    data = tiff((255 - page(), {"photometric": "palette", "colormap": colours}))
    assert shows(read(tmp_path, data), page(), within=0)


@pytest.mark.parametrize("pixels", [page(), colour_page()], ids=["grey", "colour"])
def test_old_style_jpeg_is_decoded(tmp_path, pixels):
    data = retagged(tiff((pixels, {"compression": "jpeg"})), Compression=6)
    assert shows(read(tmp_path, data), pixels)


@pytest.mark.parametrize(("code", "named"), [(6, "old-style JPEG"), (34661, "34661, JBIG")])
def test_a_compression_that_no_library_reads_is_named(tmp_path, code, named):
    with pytest.raises(BadFile, match=named):
        read(tmp_path, retagged(tiff(page()), Compression=code))


@pytest.mark.parametrize("bad", [0, 1])
@pytest.mark.parametrize(
    "damage", [{"Compression": 12345}, {"StripOffsets": 10**8}, {"ImageWidth": 0}], ids=str
)
def test_a_bad_page_is_named_and_the_good_ones_are_kept(tmp_path, bad, damage):
    pages = read(tmp_path, retagged(group4(page(), page(), page()), bad, **damage))
    named = pages.pop(bad)
    assert isinstance(named, BadPage)
    assert named.number == bad + 1
    assert shows(pages, page(), page())


def test_a_file_of_bad_pages_is_refused(tmp_path):
    data = tiff(page(), page())
    for index in range(2):
        data = retagged(data, index, Compression=12345)
    with pytest.raises(BadFile, match="none of its 2 pages can be read; page 1: unknown comp"):
        read(tmp_path, data)


def test_a_preview_is_no_page(tmp_path):
    data = tiff((page()[::4, ::4], {"subfiletype": 1}), page(), colour_page())
    pages = read(tmp_path, data)
    assert [found.number for found in pages] == [1, 2]
    assert shows(pages, page(), colour_page())


def test_a_fax_strip_of_no_stated_length_is_read(tmp_path):
    assert shows(read(tmp_path, retagged(group4(page()), StripByteCounts=0)), page())


def test_a_fax_page_that_ends_before_its_stated_height_is_white_below(tmp_path):
    data = encoded(page() < 128, "TIFF", compression="group4")
    data = retagged(data, PhotometricInterpretation=0, ImageLength=400, RowsPerStrip=400)
    longer = np.pad(page(), ((0, 80), (0, 0)), constant_values=255)
    assert shows(read(tmp_path, data), longer, within=0)


def test_a_fax_page_whose_code_breaks_off_is_not_taken_for_a_white_one(tmp_path):
    dense = np.random.default_rng(0).integers(0, 256, (320, 240), np.uint8)
    data = bytearray(group4(dense))
    data[200:240] = bytes(40)
    with pytest.raises(BadFile, match="much of its data can't be decoded"):
        read(tmp_path, data)
