from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from tests.ml.decode.pdfs import image, pdf
from tests.ml.decode.scans import colour_page, encoded, page, read, saved, shows

from nightdesk_ml.decode import read_pages
from nightdesk_ml.errors import BadFile
from nightdesk_ml.records import BadPage

FILL = "q 240 0 0 320 0 0 cm /Scan Do Q "
WHITE = np.full((320, 240), 255, np.uint8)


def with_block(pixels):
    """Black where a PDF's rectangle `0 0 240 40` lies."""
    return np.vstack([pixels[:280], np.zeros_like(pixels[280:])])


@pytest.mark.parametrize("jpeg", [True, False])
@pytest.mark.parametrize("pixels", [page(), colour_page()], ids=["grey", "colour"])
def test_a_scanned_page_is_its_image(tmp_path, pixels, jpeg):
    pages = read(tmp_path, pdf(image(pixels, "/Decode [0 1]" * (pixels.ndim == 2), jpeg)))
    assert pages[0].pixels.shape == pixels.shape
    assert shows(pages, pixels)


def test_a_fax_coded_page_is_black_on_white(tmp_path):
    assert shows(read(tmp_path, encoded(page(), "PDF", "1")), page(), within=0)


def test_invisible_text_does_not_stop_the_image_being_taken(tmp_path):
    data = pdf(image(page()), draw=FILL + "BT 3 Tr /F 40 Tf 9 9 Td (OCR) Tj ET")
    assert read(tmp_path, data)[0].size == (240, 320)


@pytest.mark.parametrize("degrees", [90, 180, 270, -90])
@pytest.mark.parametrize("draw", [FILL, FILL + "0 0 0.1 0.1 re f"], ids=["taken", "drawn"])
def test_a_pages_own_turn_is_applied(tmp_path, degrees, draw):
    data = pdf(image(page()), draw=draw, page=f"/Rotate {degrees}")
    assert shows(read(tmp_path, data), np.rot90(page(), -degrees // 90))


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (pdf(image(255 - page(), "/Decode [1 0]")), page()),
        (pdf(image(0 * page(), "/SMask 4 0 R"), more=[image(255 - page())]), page()),
        (pdf(image(page(), "/Mask [0 9]", jpeg=False)), WHITE),
        (pdf(image(page()), draw=FILL + "0 0 240 40 re f"), with_block(page())),
        (pdf(image(0 * page()), draw="0 0 240 40 re W n " + FILL), with_block(WHITE)),
        (pdf(image(page()[::-1]), draw="240 0 0 -320 0 320 cm /Scan Do"), page()),
        (pdf(image(page()), page="/CropBox [0 160 240 320]"), page()[:160]),
        (pdf(image(page()[::2])), page()),
        (
            pdf(
                image(page()),
                page="/Annots [<< /Subtype /Square /Rect [0 0 240 40] /IC [0] /C [0] >>]",
            ),
            with_block(page()),
        ),
    ],
    ids=[
        "inverted",
        "soft-mask",
        "key-mask",
        "redacted",
        "clipped",
        "flipped",
        "cropped",
        "oblong",
        "annotated",
    ],
)
def test_a_page_looks_as_a_viewer_shows_it(tmp_path, data, expected):
    assert shows(read(tmp_path, data), expected, within=6)


def test_a_stencil_is_painted_black_on_white(tmp_path):
    stencil = "/Subtype /Image /Width 240 /Height 320 /ImageMask true"
    assert shows(read(tmp_path, pdf((stencil, np.packbits(page() > 127).tobytes()))), page())


def test_an_encrypted_pdf_that_opens_with_no_password_is_read(tmp_path):
    assert shows(read(tmp_path, pdf(image(page()), password="")), page())


def test_a_pdf_that_needs_a_password_is_refused(tmp_path):
    with pytest.raises(BadFile, match=r"^password-protected"):
        read(tmp_path, pdf(image(page()), password="secret"))


@pytest.mark.parametrize("before", [b"\xef\xbb\xbf", b"HTTP/1.1 200 OK\r\n\r\n", b"\0" * 3000])
def test_bytes_before_the_header_are_skipped(tmp_path, before):
    assert shows(read(tmp_path, before + pdf(image(page()))), page())


@pytest.mark.parametrize("after", [b"\0" * 5000, b"<html>Sent by the portal</html>"])
def test_bytes_after_the_end_are_skipped(tmp_path, after):
    assert shows(read(tmp_path, pdf(image(page())) + after), page())


@pytest.mark.parametrize("size", [(9, 12), (10800, 14400)])
def test_a_tiny_or_huge_page_is_drawn_to_a_budget(tmp_path, size):
    data = pdf(image(page()), size=size, draw=f"0 0 {size[0]} {size[1] / 8} re f")
    pages = read(tmp_path, data)
    assert 800 <= len(pages[0].pixels) <= 1600
    assert shows(pages, with_block(WHITE))


def test_the_entries_of_a_filled_form_show(tmp_path):
    def ink(value):
        field = (
            f"<< /Subtype /Widget /FT /Tx /T (name) /V ({value}) /Rect [20 200 220 260] /F 4 "
            "/DA (/Helv 40 Tf 0 g) >>"
        )
        form = "/AcroForm << /Fields [4 0 R] /NeedAppearances true >>"
        data = pdf(image(WHITE), page="/Annots [4 0 R]", catalog=form, more=[field])
        return (read(tmp_path, data)[0].pixels < 100).mean()

    assert ink("") == 0
    assert ink("Entered") > 0.005


def test_a_dynamic_form_is_not_mistaken_for_its_placeholder(tmp_path):
    form = "/NeedsRendering true /AcroForm << /Fields [] /XFA 4 0 R >>"
    with pytest.raises(BadFile, match=r"^dynamic form"):
        read(tmp_path, pdf(image(page()), catalog=form, more=[("", b"<xdp/>")]))


@pytest.mark.parametrize("draw", [FILL, "q 200 0 0 300 9 9 cm /Scan Do Q"], ids=["taken", "drawn"])
def test_a_damaged_image_is_a_bad_page_and_not_a_white_one(tmp_path, draw):
    entries, _ = image(page())
    good, bad = read(tmp_path, pdf(image(page()), (entries, b"not a JPEG"), draw=draw))
    assert good.pixels.min() < 20
    assert isinstance(bad, BadPage)
    assert bad.reason.startswith("damaged PDF page")


def test_threads_may_read_long_documents_at_once(tmp_path):
    shades = list(range(0, 200, 5))
    path = saved(tmp_path, pdf(*(image(np.full((8, 6), v, np.uint8), jpeg=False) for v in shades)))
    with ThreadPoolExecutor(4) as threads:
        readings = threads.map(lambda _: [p.pixels[0, 0] for p in read_pages(path)], range(8))
    assert list(readings) == [shades] * 8
