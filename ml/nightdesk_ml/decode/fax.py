"""Group 3 and Group 4 pages, the commonest in an archive, straight from libtiff as bits."""

import io
import struct
from itertools import accumulate

import imagecodecs
import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC, TiffPage

from nightdesk_ml.decode.picture import open_image
from nightdesk_ml.records import Pixels

_CODES = {COMPRESSION.CCITTRLE, COMPRESSION.CCITTFAX3, COMPRESSION.CCITTFAX4}
_SHADES = {PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK}
_LONG = 4
_LEAST_DECODED = 0.8


def is_fax(page: TiffPage) -> bool:
    whole_strips = not page.is_tiled and all(page.databytecounts)
    return page.compression in _CODES and page.photometric in _SHADES and whole_strips


def read_fax(page: TiffPage) -> Pixels:
    """Three times as fast as Pillow, which unpacks the bits one by one."""
    alone = _alone(page, _strips(page))
    try:
        pixels = imagecodecs.tiff_decode(alone).view(np.uint8)
    except RuntimeError:
        pixels = _with_rows_missing(alone, page)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        return np.subtract(pixels, 1, out=pixels)
    return np.negative(pixels, out=pixels)


def _with_rows_missing(alone: bytes, page: TiffPage) -> Pixels:
    """Some scanners end a page before its stated height. Damage to Group 4 ends it early too.

    There is one way to code a page, so after damage what is left codes to fewer bytes.
    """
    image = open_image(io.BytesIO(alone), "TIFF")
    image.load()
    if page.compression == COMPRESSION.CCITTFAX4:
        again = io.BytesIO()
        image.copy().save(again, "TIFF", compression="group4", strip_size=2**31)
        if again.tell() < _LEAST_DECODED * sum(page.databytecounts):
            raise ValueError("much of its data can't be decoded")
    return (np.asarray(image.convert("L")) > 0).view(np.uint8)


def _strips(page: TiffPage) -> list[bytes]:
    handle = page.parent.filehandle
    if sum(page.databytecounts) > handle.size:
        raise ValueError("its strips have impossible lengths")
    strips = []
    for offset, length in zip(page.dataoffsets, page.databytecounts, strict=True):
        handle.seek(offset)
        strips.append(handle.read(length))
    return strips


def _alone(page: TiffPage, strips: list[bytes]) -> bytes:
    """A TIFF of only this page, since imagecodecs takes whole files and only from memory."""
    count, lengths = len(strips), [len(strip) for strip in strips]
    *starts, end = accumulate(lengths, initial=8)
    # A tag holds one value itself, and for more says where they are.
    where, sizes = (starts[0], lengths[0]) if count == 1 else (end, end + 4 * count)
    tags = [
        (256, 1, page.imagewidth),
        (257, 1, page.imagelength),
        (259, 1, page.compression),
        (262, 1, PHOTOMETRIC.MINISBLACK),
        (266, 1, page.fillorder),
        (273, count, where),
        (278, 1, page.rowsperstrip),
        (279, count, sizes),
    ]
    if page.compression == COMPRESSION.CCITTFAX3:
        tags.append((292, 1, page.tags.valueof("T4Options", 0)))
    return b"".join(
        [
            struct.pack("<2sHI", b"II", 42, end + 8 * count),
            *strips,
            struct.pack(f"<{2 * count}IH", *starts, *lengths, len(tags)),
            *(struct.pack("<HHII", code, _LONG, n, value) for code, n, value in tags),
            bytes(4),
        ]
    )
