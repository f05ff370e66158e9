"""Decoding in another process, so that a file which hangs or crashes it costs only itself."""

import itertools
import os
import signal
import subprocess
import sys
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, Generic, TypeVar

from nightdesk_ml.errors import BadFile, NightdeskError
from nightdesk_ml.records import Limits, RawPage

Result = TypeVar("Result")

_ATTEMPTS = 3
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Without these, glibc returns each page's buffers to the system and faults them in again.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}


class DecoderLost(BadFile):
    """The file hung the decoder, or ended it at every attempt."""


@dataclass(frozen=True)
class Job:
    """One reading of a file. The number tells it from another file under the same name."""

    path: Path
    number: int = field(default_factory=itertools.count().__next__)


class _Process:
    """A plain subprocess: multiprocessing would import `__main__` again, and refuses daemons."""

    def __init__(self, settings: object) -> None:
        self.pipe, theirs = Pipe()
        with theirs:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "nightdesk_ml.worker", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )
        self.ready = False
        self.kill = self._child.kill
        self._reap = weakref.finalize(self, _reap, self._child)
        self.pipe.send(settings)

    def end(self) -> str:
        """Stop it if it still runs, and say how it ended."""
        self._reap()
        self.pipe.close()
        code = self._child.returncode
        return signal.strsignal(-code) or f"signal {-code}" if code < 0 else f"exit code {code}"


def _reap(child: "subprocess.Popen[bytes]") -> None:
    with child:
        child.kill()


class Worker(Generic[Result]):
    """One guarded process, replaced whenever it is lost. For one thread at a time.

    `make_step` is pickled and called there once; what it returns is applied to each page.
    """

    def __init__(self, limits: Limits, make_step: Callable[[], Callable[..., Result]]) -> None:
        self._limits = limits
        self._settings = limits, make_step
        self._stopped = False
        self._process: _Process | None = _Process(self._settings)

    def count(self, job: Job) -> int:
        """The file's pages. Raises BadFile."""
        return self._ask(job, None, None)

    def page(self, job: Job, number: int, max_side: int | None, *extra: object) -> Result:
        """What the step makes of one page and of `extra`. Raises BadFile."""
        return self._ask(job, number, max_side, *extra)

    def interrupt(self) -> None:
        """From any thread: end the request in progress, and refuse later ones."""
        self._stopped = True
        if process := self._process:
            process.kill()

    def close(self) -> None:
        self.interrupt()
        self._discard()

    def _ask(self, job: Job, *request: object) -> Any:
        """A process may be killed through no fault of the file, so a fresh one tries again."""
        for _ in range(_ATTEMPTS):
            if self._stopped:
                break
            process = self._process = self._process or _Process(self._settings)
            try:
                reply = self._exchange(process, (job.number, job.path.absolute(), *request))
            except (EOFError, ConnectionError):
                ending = self._discard()
                continue
            except BaseException:
                self._discard()  # Its late reply must not pass for the answer to the next request.
                raise
            if isinstance(reply, Exception):
                raise reply
            return reply
        if self._stopped:
            raise NightdeskError("The decoder was stopped.")
        if not process.ready:
            raise NightdeskError(f"The decoder can't start ({ending}). Check the free memory.")
        raise DecoderLost(f"crashed the decoder: {_ATTEMPTS} times, the last with '{ending}'")

    def _exchange(self, process: _Process, request: object) -> Any:
        if not process.ready:
            if failure := process.pipe.recv():
                raise failure
            process.ready = True
        process.pipe.send(request)
        if not process.pipe.poll(self._limits.page_seconds):
            raise DecoderLost(f"too slow: the limit is {self._limits.page_seconds:g} s a page")
        return process.pipe.recv()

    def _discard(self) -> str:
        process, self._process = self._process, None
        return process.end() if process else ""


_RENDERING = threading.Semaphore(4)
_IDLE: defaultdict[Limits, list[Worker[RawPage]]] = defaultdict(list)
os.register_at_fork(after_in_child=_IDLE.clear)


def render(path: Path, number: int, max_side: int | None, limits: Limits = Limits()) -> RawPage:
    """One page through the guarded decoder, no larger than `max_side`. Raises BadFile.

    Threads may call this at once: a slow file holds up only its own. The workers stay warm.
    """
    from nightdesk_ml.align.scaling import fit_within

    with _RENDERING:
        idle = _IDLE[limits]
        try:
            worker = idle.pop()
        except IndexError:
            worker = Worker(limits, _unchanged)
        try:
            page = worker.page(Job(Path(path)), number, max_side and 2 * max_side - 1)
        finally:
            idle.append(worker)
    return replace(page, pixels=fit_within(page.pixels, max_side)) if max_side else page


def _unchanged() -> Callable[[RawPage], RawPage]:
    return lambda page: page
