import csv

import pytest
from tests.ml.decode.scans import difference
from tests.needs import shared_data

from nightdesk_ml.blank import is_blank
from nightdesk_ml.decode import read_pages
from nightdesk_ml.errors import BadFile

NO_DOCUMENTS = ("16bit", "hopper", "sugarshack", "grayscale-old", "40-8bit")


def test_files_from_real_scanners_give_their_pages_as_ink_on_light_paper():
    folder = shared_data("formats")
    with (folder / "expected.csv").open() as table:
        counts = {row["file"]: int(row["pages"]) for row in csv.DictReader(table)}
    del counts["password-is-test.pdf"]
    for name, count in counts.items():
        pages = list(read_pages(folder / name))
        assert len(pages) == count, name
        for page in pages:
            assert is_blank(page.pixels) == (name == "no_contents.pdf"), name
            assert page.pixels.mean() > 150 or name.startswith(NO_DOCUMENTS), name


def test_a_real_password_is_named():
    with pytest.raises(BadFile, match=r"^password-protected"):
        next(read_pages(shared_data("formats/password-is-test.pdf")))


def test_one_page_in_two_formats_reads_alike():
    as_pdf, as_png = (
        next(read_pages(shared_data(f"formats/{n}"))) for n in ("ccitt.pdf", "linn.png")
    )
    assert difference(as_pdf.pixels, as_png.pixels) < 1
