"""OCR and a PDF's own text, through the guarded workers."""

from contextlib import closing

import numpy as np
import psutil
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps
from tests.ml.decode.pdfs import image, pdf

from nightdesk_ml.align import straighten
from nightdesk_ml.errors import BadFile, NightdeskError
from nightdesk_ml.reading import words
from nightdesk_ml.reading.pdf_text import region
from nightdesk_ml.reading.placing import moved
from nightdesk_ml.reading.reader import Reader
from nightdesk_ml.reading.words import Reading, Word
from nightdesk_ml.records import Geometry, Limits

SIZE = (600, 800)
SCAN = "q 240 0 0 320 0 0 cm /Scan Do Q"
PROSE = "The committee agreed the annual budget today"


@pytest.fixture(scope="module")
def reader(tesseract):
    with closing(Reader("eng", Limits(), 1)) as reader:
        yield reader


@pytest.fixture
def read(reader, tmp_path):
    def read(content, **geometry):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}"
        path.write_bytes(content) if isinstance(content, bytes) else content.save(path, "PNG")
        return reader.read(path, 1, Geometry(SIZE, **geometry)).result()

    return read


def page(text=PROSE):
    sheet = Image.new("L", SIZE, 255)
    ImageDraw.Draw(sheet).text((50, 300), text, 0, ImageFont.load_default(22))
    return sheet


def with_text(text, before=SCAN, mode=0, y=280, after="", **more):
    draw = f"{before} BT /F 8 Tf {mode} Tr 20 {y} Td ({text}) Tj ET {after}"
    return pdf(image(np.asarray(page()), jpeg=False), draw=draw, **more)


def test_a_sideways_page_is_read_upright_at_the_lowest_priority(read):
    reading = read(page().rotate(90, expand=True), rotation=90)
    assert (reading.text, reading.source) == (PROSE, "ocr")
    workers = [
        each for each in psutil.Process().children() if "nightdesk_ml.worker" in each.cmdline()
    ]
    assert 19 in [each.nice() for each in workers]


def test_light_print_a_shadow_and_grain_do_not_matter(read):
    grain = np.random.default_rng(0).normal(0, 6, SIZE[::-1])
    shadowed = np.asarray(page()) * np.linspace(0.35, 0.9, SIZE[0]) + 10 + grain
    assert read(ImageOps.invert(page())).text == PROSE
    assert read(Image.fromarray(shadowed.clip(0, 255).astype(np.uint8))).text == PROSE
    assert read(Image.fromarray((200 + grain).astype(np.uint8))).text == ""


def test_a_pdfs_own_text_is_kept_and_the_rest_of_the_page_is_read(read):
    reading = read(with_text("Ref l1I0O"))
    assert (reading.text, reading.source) == (f"Ref l1I0O\n{PROSE}", "pdf")
    assert reading.lines[0][0].box[:2] == pytest.approx((20.5 / 240, 34 / 320), abs=0.005)


def test_boxes_follow_a_pdfs_own_turn_and_the_aligners(read):
    plain = read(with_text("Minutes", before="")).lines[0][0]
    turned = read(with_text("Minutes", before="", page="/Rotate 90"), rotation=270).lines[0][0]
    assert turned.box == pytest.approx(plain.box, abs=0.002)


@pytest.mark.parametrize(
    "oddity",
    [
        {"text": "Wkh frpplwwhh djuhhg wkh dqqxdo exgjhw wrgdb zlwk wkhp", "mode": 3, "y": 192},
        {"text": "an old layer that lies on blank paper", "mode": 3},
        {"text": "Blacked out", "after": "0 g 10 270 100 25 re f"},
    ],
    ids=["shuffled", "misplaced", "hidden"],
)
def test_unsound_text_gives_way_to_ocr(read, oddity):
    reading = read(with_text(**oddity))
    assert reading.source == "ocr" and reading.text.endswith(PROSE)
    assert oddity["text"] not in reading.text


def test_a_bad_page_is_an_outcome_and_the_next_is_read(read):
    assert isinstance(read(b"not a scan"), BadFile)
    assert read(page()).text == PROSE


@pytest.mark.parametrize(
    "geometry",
    [
        Geometry(SIZE, rotation=90, skew=4),
        Geometry(SIZE, ((40, 60), (560, 20), (590, 770), (15, 730)), rotation=270, skew=-2),
    ],
)
def test_a_moved_box_lies_on_its_word(geometry):
    pixels, box = np.full(SIZE[::-1], 255, np.uint8), (0.2, 0.3, 0.3, 0.32)
    region(box, pixels)[:] = 0
    drawn = straighten(pixels, geometry)
    rows, columns = np.nonzero(drawn < 128)
    ink = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    ((word,),) = moved([[Word("word", box)]], Geometry(SIZE), geometry)
    assert np.multiply(word.box, 2 * drawn.shape[::-1]) == pytest.approx(ink, abs=1.5)


def test_the_stored_form_comes_back_and_carries_its_version(monkeypatch):
    reading = Reading([[Word("Reçu", (0.1, 0.2, 0.3, 0.25))]], Geometry(SIZE, skew=1.5), "ocr")
    stored = reading.encode()
    assert Reading.decode(stored) == reading
    monkeypatch.setattr(words, "FORMAT", 0)
    with pytest.raises(NightdeskError, match="newer"):
        Reading.decode(stored)
