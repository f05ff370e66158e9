import errno
import gzip
import io
import tarfile
import zipfile
from functools import cache

import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.ml.decode.pdfs import image, pdf
from tests.ml.decode.scans import colour_page, encoded, group4, page, read, shows
from tests.ml.decode.test_tiff import tiff

from nightdesk_ml.decode import read_pages
from nightdesk_ml.decode.refusals import blaming_the_file
from nightdesk_ml.errors import BadFile
from nightdesk_ml.records import Limits, RawPage

pillow_heif.register_heif_opener()

PICTURES = ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "JPEG2000"]
KINDS = [*PICTURES, "fax", "TIFF", "PDF"]
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)


@cache
def sample(kind):
    """A good file, and what its pages show."""
    if kind in PICTURES:
        return encoded(colour_page(), kind), [colour_page()]
    pages = [page(), page(320, 240), page()]
    if kind == "PDF":
        return pdf(*[image(page())] * 3), [page()] * 3
    return group4(*pages) if kind == "fax" else tiff(
        *((p, {"compression": "lzw"}) for p in pages)
    ), pages


def zipped(*names, content=b""):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty file"),
        (zipped("[Content_Types].xml", "word/document.xml"), "it is a Word document"),
        (zipped("[Content_Types].xml", "xl/workbook.xml"), "it is an Excel workbook"),
        (zipped("[Content_Types].xml", "ppt/slides/1.xml"), "it is a PowerPoint presentation"),
        (zipped("mimetype", content=b"application/vnd.oasis.opendocument"), "an OpenDocument"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500), "it is an Office file"),
        (zipped("scan.pdf", content=pdf(image(page()))), "it is a ZIP archive"),
        (tarfile.TarInfo("scan.pdf").tobuf() + pdf(image(page())), "it is a tar archive"),
        (gzip.compress(b"scan"), "it is a compressed archive"),
        ("BMW Zürich, 3 pages in %PDF-1.4\r\n".encode("latin-1"), "it is a text file"),
        ("Scan log".encode("utf-16"), "it is a text file"),
        (b"<!DOCTYPE html><title>404</title>", "it is a web page"),
        (b"From: a@example.org\nMIME-Version: 1.0\n\n", "it is an email"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0isom", "it is a video"),
        (bytes(9000), "starts with zeros"),
        (bytes(range(256)), "of no known type"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_scan_is_refused_as_what_it_is(tmp_path, data, reason):
    with pytest.raises(BadFile, match=reason):
        read(tmp_path, data)


@pytest.mark.parametrize("share", [0.3, 0.5, 0.9])
@pytest.mark.parametrize("kind", KINDS)
def test_a_half_written_file_is_refused_as_cut_short(tmp_path, kind, share):
    data, _ = sample(kind)
    with pytest.raises(BadFile, match=r"^cut short"):
        read(tmp_path, data[: int(len(data) * share)])


@pytest.mark.parametrize("kind", ["JPEG", "PDF", "fax"])
def test_a_copy_that_is_still_zeros_at_its_end_is_cut_short(tmp_path, kind):
    data, _ = sample(kind)
    with pytest.raises(BadFile, match=r"^cut short"):
        read(tmp_path, data[: len(data) // 2] + bytes(len(data) + 2000))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "fax"])
def test_padding_after_a_whole_file_is_no_fault(tmp_path, kind):
    data, expected = sample(kind)
    assert shows(read(tmp_path, data + bytes(4096)), *expected)


@pytest.mark.parametrize("kind", ["fax", "PDF"])
def test_each_limit_is_named_and_a_file_right_at_it_is_read(tmp_path, kind):
    data, expected = sample(kind)
    assert shows(read(tmp_path, data, limits=Limits(len(data), 3, 240 * 320)), *expected)
    for limits, reason in [
        (Limits(file_bytes=100), "too large: .* the limit is 100 a file"),
        (Limits(pages=2), "too many pages: the limit is 2 a file"),
        (Limits(page_pixels=50_000), "too many pixels: 240 x 320, .* 0.05 megapixels a page"),
    ]:
        with pytest.raises(BadFile, match=reason):
            read(tmp_path, data, limits=limits)


def test_a_fault_of_the_disk_is_not_blamed_on_the_file(tmp_path):
    with pytest.raises(FileNotFoundError):
        next(read_pages(tmp_path / "gone"))
    with pytest.raises(OSError, match="disk"), blaming_the_file("page"):
        raise OSError(errno.EIO, "disk")


@pytest.mark.parametrize("kind", KINDS)
@SEEDED
@given(data=st.data())
def test_a_truncated_file_is_refused_or_shows_every_page(tmp_path_factory, kind, data):
    whole, expected = sample(kind)
    length = data.draw(st.integers(0, len(whole)))
    try:
        pages = read(tmp_path_factory.getbasetemp(), whole[:length])
    except BadFile:
        assert length < len(whole)
    else:
        assert shows(pages, *expected)


@pytest.mark.parametrize("kind", KINDS)
@SEEDED
@given(random=st.randoms(use_true_random=True))
def test_flipped_bytes_give_numbered_pages_or_a_refusal(tmp_path_factory, kind, random):
    damaged = bytearray(sample(kind)[0])
    for _ in range(random.randint(1, 6)):
        reach = random.choice([min(300, len(damaged)), len(damaged)])
        damaged[random.randrange(reach)] ^= random.randint(1, 255)
    try:
        pages = read(tmp_path_factory.getbasetemp(), damaged, limits=Limits(page_pixels=10**6))
    except BadFile as refusal:
        assert str(refusal).isprintable()
        return
    assert [found.number for found in pages] == list(range(1, len(pages) + 1))
    good = [found.pixels for found in pages if isinstance(found, RawPage)]
    assert good
    assert all(p.dtype == "uint8" and p.shape[2:] in [(), (3,)] and p.size for p in good)
