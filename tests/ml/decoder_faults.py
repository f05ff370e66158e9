"""A stand-in for the workers' step, which fails in the way that a page's shade asks for."""

import ctypes
import errno
import os
import re
import signal
import sys
from pathlib import Path

import numpy as np
import psutil
from tests.ml.decode.pdfs import image, pdf
from tests.ml.decode.scans import saved

GOOD, HANGS, CRASHES, DEVOURS, KILLED_ONCE, DISK_FAILS = range(0, 240, 40)


def document(folder, *shades, name="scan"):
    pages = (image(np.full((8, 6), shade, np.uint8), jpeg=False) for shade in shades)
    return saved(folder, pdf(*pages), name)


def make_step(folder=None):
    def step(page):
        shade = page.pixels.flat[0]
        if shade == HANGS:
            if folder:
                Path(folder, "hanging").write_text(str(os.getpid()))
            re.match(r"(a+)+b", "a" * 99)  # Holds the interpreter's lock, as a codec may.
        if shade == CRASHES:
            ctypes.string_at(0)
        if shade == DEVOURS:
            np.empty(6 << 30, np.uint8)
        if shade == KILLED_ONCE and not Path(folder, "killed").exists():
            Path(folder, "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        if shade == DISK_FAILS:
            raise OSError(errno.ENOSPC, "No space left on device")
        return page.number

    return step


def make_reporter():
    """A step that tells of the worker itself."""
    process = psutil.Process()
    return lambda page: {
        "pid": process.pid,
        "rss": process.memory_info().rss,
        "torch": "torch" in sys.modules,
    }


def fail_to_start():
    os._exit(3)
