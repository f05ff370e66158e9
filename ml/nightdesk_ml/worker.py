"""The inside of a guarded process: it opens files and reads pages, as `guard.Worker` asks."""

import fcntl
import os
import resource
import signal
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import cv2
import psutil

from nightdesk_ml.decode import Document
from nightdesk_ml.decode.refusals import blaming_the_file
from nightdesk_ml.errors import BadFile
from nightdesk_ml.records import BadPage, Limits

_IDLE_SECONDS = 5
_BYTES_A_PIXEL = 16
_SPARE_BYTES = 1 << 30


class Desk:
    """Keeps the last file open, since its next page is the likeliest request."""

    def __init__(self, limits: Limits, step: Callable[..., Any]) -> None:
        self._limits, self._step = limits, step
        self._job: int | None = None
        self._document: Document | None = None

    def answer(
        self, job: int, path: Path, number: int | None, max_side: int | None, *extra: Any
    ) -> Any:
        """What the step makes of a page; for no number, the count of pages."""
        if self._document is None or job != self._job:
            self.clear()
            self._document, self._job = Document(path, self._limits), job
        if number is None:
            return self._document.count
        page = self._document.page(number, max_side)
        if isinstance(page, BadPage):
            raise BadFile(page.reason)
        with blaming_the_file("picture"):
            return self._step(page, *extra)

    def clear(self) -> None:
        if self._document is not None:
            self._document.close()
        self._document = None


def main() -> None:
    """Every reply is a value, or the exception that the parent is to raise."""
    _die_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(1)
    parent = Connection(int(sys.argv[1]))
    try:
        limits, make_step = parent.recv()
        desk = Desk(limits, make_step())
        _confine(limits)
    except Exception as error:
        parent.send(error)
        return
    parent.send(None)
    while True:
        if not parent.poll(_IDLE_SECONDS):
            desk.clear()  # An open file keeps its disk space, even once it is deleted.
        request = parent.recv()
        try:
            reply = desk.answer(*request)
        except Exception as error:
            reply = error.with_traceback(None)
        parent.send(reply)


def _die_with_parent() -> None:
    """Standard input is a pipe that only the parent holds. When it closes, SIGIO ends us.

    That works while a decoder hangs with the interpreter's lock. PR_SET_PDEATHSIG would too,
    but it fires as soon as the thread that started us ends.
    """
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)


def _confine(limits: Limits) -> None:
    """Cap the memory, keep pages out of core dumps, and silence the codecs' chatter."""
    cap = psutil.Process().memory_info().vms + _SPARE_BYTES + _BYTES_A_PIXEL * limits.page_pixels
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if sys.platform == "linux" and (soft == resource.RLIM_INFINITY or cap < soft):
        resource.setrlimit(resource.RLIMIT_AS, (cap, hard))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


if __name__ == "__main__":
    main()
