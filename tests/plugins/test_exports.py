"""Lists, originals and straightened documents to take away."""

import csv
import io
import zipfile
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pypdfium2
import pytest
from PIL import Image
from tests.nights import fresh_archive, night, scan
from tests.ui import papers
from tests.ui.office import page_of

from nightdesk import exports, search
from nightdesk.errors import NotFound
from nightdesk.filters import Filters
from nightdesk.search import Scan
from nightdesk_ml.errors import NightdeskError

LATE = datetime(2020, 3, 1, 23, 30, tzinfo=UTC)


@pytest.fixture(scope="module")
def archive(services, tmp_path_factory):
    archive = fresh_archive(services, tmp_path_factory.mktemp("exports"), timezone="Europe/Berlin")
    for number in range(4):
        archive.inbox.put(f"a/{number}.jpg", scan(number))
    archive.inbox.put("torn.tif", papers.with_bad_second_page())
    archive.inbox.put("photo.jpg", papers.photo("invoice", 5))
    archive.inbox.put("gone.jpg", scan(9))
    night(archive)
    archive.inbox.delete(["gone.jpg"])
    return archive


def named(archive, *keys, date=LATE):
    """Pages of different documents under these keys, which not every store would accept."""
    hits = (page_of(archive, f"a/{number}.jpg") for number in range(len(keys)))
    return [replace(h, scans=(Scan(k, date, False),)) for h, k in zip(hits, keys, strict=True)]


def table(data, **options):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""), **options))


def unpacked(archive, hits):
    with zipfile.ZipFile(io.BytesIO(b"".join(exports.as_zip(archive, hits)))) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


@pytest.mark.parametrize("filters", [Filters(), Filters(folder="a/")])
def test_everything_is_what_browsing_pages_through(archive, filters):
    assert list(exports.everything(archive, filters)) == search.browse(archive, filters, 100)


def test_a_list_past_the_limit_is_refused_before_its_first_page(archive):
    assert len(list(exports.everything(archive, Filters(folder="a/"), most=4))) == 4
    with pytest.raises(NightdeskError, match="at most 3 pages"):
        next(exports.everything(archive, Filters(folder="a/"), most=3))


def test_a_row_has_the_title_that_staff_know_and_the_offices_time(archive):
    [hit] = named(archive, 'Zoë, "draft"\n2.jpg')
    data = b"".join(exports.as_csv(archive, [hit] * 2000, {hit.category: "Our name"}))
    columns, *rows = table(data)
    row = dict(zip(columns, rows[-1], strict=True))
    assert data.startswith(b"\xef\xbb\xbf") and len(rows) == 2000
    assert (row["scan"], row["category"], row["date"]) == (hit.key, "Our name", "2020-03-02 00:30")
    assert row["link"] == f"{archive.settings.app_url}/page?id={hit.id}"


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@A1", "\t=1", " =1", "a;=1+1", "a\r=1"])
@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_is_a_formula_whatever_the_spreadsheet_splits_at(archive, text, separator):
    [hit] = named(archive, text)
    data = b"".join(exports.as_csv(archive, [hit], {hit.category: text}))
    cells = [cell.strip() for row in table(data, delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]
    assert table(data)[1][0].replace("'", "") == text


def test_a_zip_holds_each_original_once_and_names_those_that_are_missing(archive):
    files = unpacked(archive, exports.everything(archive, Filters()))
    contents = dict(table(files.pop("contents.csv"))[1:])
    assert contents.pop("gone.jpg") == "(original missing)"
    assert files == {key: archive.inbox.get(key) for key in contents}
    assert len(files) == 6


@pytest.mark.parametrize(
    ("keys", "names"),
    [
        (["../../x", "/etc/x", "C:\\..\\x"], ["_/_/x", "etc/x", "C__.._x"]),
        (["a.jpg", "A.JPG", "contents.csv"], ["a.jpg", "A (2).JPG", "contents (2).csv"]),
        (["a", "a/b", "a/c"], ["a", "a (2)/b", "a (2)/c"]),
        (["e\u0301", "é", "nul.tif", "x\r\n. "], ["é", "é (2)", "_nul.tif", "x__"]),
        (["é" * 300 + ".pdf"], ["é" * 100 + ".pdf"]),
    ],
)
def test_names_in_a_zip_stay_inside_it_and_never_clash(archive, keys, names):
    before_zip = datetime(1970, 1, 1, tzinfo=UTC)
    files = unpacked(archive, named(archive, *keys, date=before_zip))
    assert list(files) == [*names, "contents.csv"]


def test_a_zip_is_sent_before_its_list_has_been_read(archive):
    hits = iter(named(archive, "a", "b"))
    stream = exports.as_zip(archive, hits)
    assert next(stream).startswith(b"PK")
    assert next(hits).key == "b"
    stream.close()


def test_a_pdf_shows_the_page_without_its_desk(archive):
    hit = page_of(archive, "photo.jpg")
    [page] = pypdfium2.PdfDocument(b"".join(exports.as_pdf(archive, hit)))
    thumbnail = Image.open(io.BytesIO(archive.work.get(hit.thumbnail))).convert("RGB")
    drawn = page.render().to_pil().convert("RGB")
    assert drawn.width / drawn.height == pytest.approx(thumbnail.width / thumbnail.height, 0.02)
    assert np.abs(np.asarray(drawn.resize(thumbnail.size), int) - thumbnail).mean() < 6


def test_a_pdf_has_a_notice_where_a_page_is_bad(archive):
    data = b"".join(exports.as_pdf(archive, page_of(archive, "torn.tif", 3)))
    said = [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(data)]
    assert said == ["", "Page 2 of the original could not be read.", ""]
    table_at = int(data.split()[-2])
    for number, line in enumerate(data[table_at:].splitlines()[3:-5], 1):
        assert data[int(line[:10]) :].startswith(b"%d 0 obj" % number)


def test_a_pdf_without_its_original_fails_before_any_byte(archive):
    with pytest.raises(NotFound, match="original is missing"):
        next(exports.as_pdf(archive, page_of(archive, "gone.jpg")))
