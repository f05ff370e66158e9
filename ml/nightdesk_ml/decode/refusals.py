"""The limits, and the line between a file's faults and the machine's."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from nightdesk_ml.errors import BadFile, NightdeskError
from nightdesk_ml.records import Limits

CUT_SHORT = "cut short: the file ends too soon, as when a scan is still being written"
OUT_OF_MEMORY = "too much memory: reading it needs more than a page is allowed"

# Libraries report bad data as an OSError with no number; a damaged offset gives the other two.
_ERRNOS_OF_BAD_DATA = (None, errno.EINVAL, errno.EOVERFLOW)


@contextmanager
def blaming_the_file(what: str) -> Iterator[None]:
    """Turn whatever a library raises over bad data into BadFile. A disk's errors pass through."""
    try:
        yield
    except (NightdeskError, ImportError):
        raise
    except MemoryError as error:
        raise BadFile(OUT_OF_MEMORY) from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno not in _ERRNOS_OF_BAD_DATA:
            raise
        detail = " ".join(str(error).split())[:160] or type(error).__name__
        if "Insufficient memory" in detail:
            raise BadFile(OUT_OF_MEMORY) from error
        if isinstance(error, EOFError) or "truncated" in detail.lower():
            raise BadFile(CUT_SHORT) from error
        raise BadFile(f"damaged {what}: {detail}") from error


def check_bytes(size: int, limits: Limits) -> None:
    if size == 0:
        raise BadFile("empty file: it has no bytes")
    if size > limits.file_bytes:
        raise BadFile(f"too large: {size:,} bytes, and the limit is {limits.file_bytes:,} a file")


def check_pages(count: int, limits: Limits) -> None:
    if count == 0:
        raise BadFile("no pages: the file holds none")
    if count > limits.pages:
        raise BadFile(f"too many pages: the limit is {limits.pages:,} a file")


def check_pixels(width: int, height: int, limits: Limits) -> None:
    if width < 1 or height < 1:
        raise ValueError(f"its size is {width} x {height}")
    if width * height > limits.page_pixels:
        raise BadFile(
            f"too many pixels: {width:,} x {height:,}, "
            f"and the limit is {limits.page_pixels / 1e6:g} megapixels a page"
        )
