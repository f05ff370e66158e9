"""TIFF, page by page: each page has its own size, colour model and codec."""

import logging
import struct
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, RESUNIT, TiffPage

from nightdesk_ml.decode.fax import is_fax, read_fax
from nightdesk_ml.decode.picture import open_image
from nightdesk_ml.decode.refusals import CUT_SHORT, blaming_the_file, check_pages, check_pixels
from nightdesk_ml.decode.sheet import Sheet, Size, square_size
from nightdesk_ml.decode.tones import from_pillow, to_eight_bits
from nightdesk_ml.errors import BadFile
from nightdesk_ml.records import Limits, Pixels

logging.getLogger("tifffile").setLevel(logging.CRITICAL)

_JPEG = {COMPRESSION.OJPEG, COMPRESSION.JPEG}
_MODES: dict[int, tuple[str, int]] = {
    PHOTOMETRIC.MINISWHITE: ("L", 1),
    PHOTOMETRIC.MINISBLACK: ("L", 1),
    PHOTOMETRIC.RGB: ("RGB", 3),
    PHOTOMETRIC.SEPARATED: ("CMYK", 4),
    PHOTOMETRIC.YCBCR: ("YCbCr", 3),
}


class TiffReader:
    def __init__(self, path: Path, limits: Limits) -> None:
        self._path, self._limits = path, limits
        self._image: Image.Image | None = None
        with ExitStack() as stack:
            self._tiff = stack.enter_context(_open(path))
            self._frames = self._find_pages()
            self._open = stack.pop_all()
        self.count = len(self._frames)

    def read(self, index: int, max_side: int | None) -> Sheet:
        frame = self._frames[index]
        page = self._directory(frame)
        size = page.imagewidth, page.imagelength
        check_pixels(*size, self._limits)
        if self._overruns(page):
            raise ValueError("its data lies past the end of the file")
        size = square_size(size, _dpi(page))
        orientation = page.tags.valueof("Orientation", 1)
        reasons = []
        for decode in self._decoders(page):
            try:
                with blaming_the_file(f"TIFF page ({_compression(page)})"):
                    return decode(frame, page, size, orientation)
            except BadFile as error:
                reasons.append(error)
        if page.compression not in tifffile.TIFF.DECOMPRESSORS:
            raise BadFile(f"unknown compression: the TIFF page uses {_compression(page)}")
        raise reasons[0]

    def close(self) -> None:
        self._open.close()

    def _find_pages(self) -> list[int]:
        """The directories that are pages, and not a page's preview or mask."""
        total = len(self._tiff.pages)
        frames = []
        for frame in range(total):
            extra = False
            with suppress(BadFile), blaming_the_file("directory"):
                page = self._directory(frame)
                extra = page.is_reduced or page.is_mask
            if not extra:
                frames.append(frame)
                check_pages(len(frames), self._limits)
        if total == 0 or self._ends_early(total - 1):
            raise BadFile(CUT_SHORT)
        if "DNGVersion" in self._directory(0).tags:
            raise BadFile("not a scan: it is a camera's raw file")
        return frames or list(range(total))

    def _ends_early(self, last: int) -> bool:
        """Whether the last directory that is there points to data, or a next one, that is not."""
        handle, layout = self._tiff.filehandle, self._tiff.tiff
        try:
            page = self._directory(last)
            handle.seek(page.offset)
            (tags,) = struct.unpack(layout.tagnoformat, handle.read(layout.tagnosize))
            handle.seek(tags * layout.tagsize, 1)
            (following,) = struct.unpack(layout.offsetformat, handle.read(layout.offsetsize))
            if following:
                handle.seek(following)
                (tags,) = struct.unpack(layout.tagnoformat, handle.read(layout.tagnosize))
                return bool(handle.tell() + tags * layout.tagsize > handle.size)
        except (struct.error, tifffile.TiffFileError):
            return True
        return not page.dataoffsets or self._overruns(page)

    def _overruns(self, page: TiffPage) -> bool:
        ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
        return max(ends, default=0) > self._tiff.filehandle.size

    def _directory(self, frame: int) -> TiffPage:
        return self._tiff.pages.get(frame, cache=False).aspage()

    def _decoders(self, page: TiffPage) -> list[Callable[[int, TiffPage, Size, int], Sheet]]:
        """The best first. Pillow knows the most of copiers' JPEG, but misreads some palettes."""
        if is_fax(page):
            return [self._as_fax]
        if page.compression in _JPEG:
            return [self._by_pillow, self._by_tifffile]
        return [self._by_tifffile, self._by_pillow]

    def _as_fax(self, frame: int, page: TiffPage, size: Size, orientation: int) -> Sheet:
        return Sheet(read_fax(page), size, orientation)

    def _by_pillow(self, frame: int, page: TiffPage, size: Size, orientation: int) -> Sheet:
        """Pillow turns the page upright itself."""
        with warnings.catch_warnings(action="ignore"):
            if self._image is None:
                self._image = open_image(self._open.enter_context(self._path.open("rb")), "TIFF")
            self._image.seek(frame)
            try:
                pixels = from_pillow(self._image)
            except Exception:
                self._image = None
                raise
        return Sheet(pixels, (size[1], size[0]) if orientation in (5, 6, 7, 8) else size)

    def _by_tifffile(self, frame: int, page: TiffPage, size: Size, orientation: int) -> Sheet:
        if not all(page.databytecounts):
            raise ValueError("some of its data is missing")
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        samples = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
        return Sheet(_colours(samples, page), size, orientation)


def _open(path: Path) -> tifffile.TiffFile:
    try:
        return tifffile.TiffFile(path, is_lsm=False, is_ndpi=False, is_scanimage=False)
    except (struct.error, tifffile.TiffFileError) as error:
        # These are tifffile's words for a first directory that runs past the end.
        if isinstance(error, struct.error) or "corrupted" in str(error):
            raise BadFile(CUT_SHORT) from error
        raise


def _colours(samples: np.ndarray, page: TiffPage) -> Pixels:
    """Rows x columns x samples, as they are stored, to grey or RGB."""
    if page.photometric == PHOTOMETRIC.PALETTE:
        return _through_palette(samples[..., 0], page)
    if page.photometric not in _MODES:
        raise ValueError(f"its colour model is {getattr(page.photometric, 'name', 'unknown')}")
    mode, channels = _MODES[page.photometric]
    if mode == "YCbCr" and page.compression in _JPEG:
        mode = "RGB"
    inks = mode == "CMYK"
    colour = _eight_bits(samples[..., :channels], page, stretch=not inks)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        colour = ~colour
    alpha = page.extrasamples[0] if page.extrasamples and mode in ("L", "RGB") else None
    if alpha in (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA):
        colour = np.dstack([colour, _eight_bits(samples[..., channels], page, stretch=False)])
        mode += "a" if alpha == EXTRASAMPLE.ASSOCALPHA else "A"
    if mode in ("L", "RGB"):
        return colour.reshape(colour.shape[:2]) if mode == "L" else colour
    image = Image.frombytes(mode, (colour.shape[1], colour.shape[0]), colour.tobytes())
    return from_pillow(image.convert(mode[:-1] + "A") if mode in ("La", "RGBa") else image)


def _eight_bits(samples: np.ndarray, page: TiffPage, stretch: bool) -> Pixels:
    bits = int(np.max(page.bitspersample))
    if samples.dtype == bool or (samples.dtype == np.uint8 and bits < 8):
        return samples.view(np.uint8) * np.uint8(255 // (2**bits - 1))
    if samples.dtype == np.uint8:
        return samples
    if stretch or samples.dtype.kind != "u":
        return to_eight_bits(samples).reshape(samples.shape)
    return (samples >> (bits - 8)).astype(np.uint8)


def _through_palette(indexes: np.ndarray, page: TiffPage) -> Pixels:
    """The map should hold 16-bit values, but some scanners write 8-bit ones."""
    if page.colormap is None:
        raise ValueError("its palette is missing")
    colours = page.colormap.T
    colours = (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)
    if indexes.itemsize > 1:
        return colours[indexes]
    image = Image.fromarray(indexes.view(np.uint8))
    image.putpalette(colours[:256].tobytes())
    return from_pillow(image)


def _dpi(page: TiffPage) -> tuple[float, float] | None:
    with suppress(TypeError, ValueError, ZeroDivisionError):
        across, down = (page.tags.valueof(name) for name in ("XResolution", "YResolution"))
        per_inch = 2.54 if page.resolutionunit == RESUNIT.CENTIMETER else 1
        return across[0] / across[1] * per_inch, down[0] / down[1] * per_inch
    return None


def _compression(page: TiffPage) -> str:
    code = page.compression
    name = "old-style JPEG" if code == COMPRESSION.OJPEG else getattr(code, "name", "unnamed")
    return f"compression {int(code)}, {name}"
