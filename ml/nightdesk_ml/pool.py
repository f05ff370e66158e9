"""Spreads pages over guarded workers, and hands them back in order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from queue import LifoQueue
from typing import Generic

from nightdesk_ml.decode import ANALYSIS_SIDE, usable
from nightdesk_ml.errors import BadFile
from nightdesk_ml.guard import DecoderLost, Job, Result, Worker
from nightdesk_ml.records import BadPage, FileEnd, Limits, RawPage

_BYTES_AHEAD = 1 << 30
"""Files are taken from the caller, who may have to download them, no further ahead than this."""
_LOSSES_A_FILE = 3
_NOT_TRIED = f"not tried: {_LOSSES_A_FILE} earlier pages hung or crashed the decoder"


@dataclass
class _File(Generic[Result]):
    """`count` stands at 1 until a worker has opened the file."""

    job: Job
    size: int
    count: int = 1
    asked: int = 0
    losses: list[int] = field(default_factory=list)
    pending: deque[Future[Result | BadPage]] = field(default_factory=deque)

    def given_up_before(self, number: int) -> bool:
        return sum(lost < number for lost in self.losses) >= _LOSSES_A_FILE


class Pool(Generic[Result]):
    """Each page is a task of its own, so one long file keeps every worker busy."""

    def __init__(
        self, limits: Limits, make_step: Callable[[], Callable[[RawPage], Result]], size: int
    ) -> None:
        self._workers = [Worker(limits, make_step) for _ in range(size)]
        self._idle: LifoQueue[Worker[Result]] = LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(size, "nightdesk-decoder")

    def read(
        self, paths: Iterable[Path], ahead: int
    ) -> Generator[tuple[Path, Result | BadPage | FileEnd], None, None]:
        """Each file's pages and then its end, with about `ahead` pages in the making."""
        unread = iter(paths)
        files: deque[_File[Result]] = deque()
        try:
            while self._take_more(files, unread, ahead):
                path, error = files[0].job.path, None
                try:
                    for page in usable(self._first_files_pages(files, ahead)):
                        yield path, page
                except BadFile as refusal:
                    error = str(refusal)
                files.popleft()
                yield path, FileEnd(error)
        finally:
            for file in files:
                for future in file.pending:
                    future.cancel()

    def close(self) -> None:
        for worker in self._workers:
            worker.interrupt()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.close()

    def _take_more(self, files: deque[_File[Result]], unread: Iterator[Path], ahead: int) -> bool:
        """Take files while there is room for them. False once there is nothing left to read."""
        while self._ask_for_pages(files, ahead) and sum(f.size for f in files) < _BYTES_AHEAD:
            if (path := next(unread, None)) is None:
                break
            files.append(_File(Job(path), path.stat().st_size))
        return bool(files)

    def _ask_for_pages(self, files: deque[_File[Result]], room: int) -> bool:
        """Earlier files go first. Returns whether there is room left."""
        for file in files:
            while file.asked < file.count and len(file.pending) < room:
                file.asked += 1
                file.pending.append(self._threads.submit(self._read_page, file, file.asked))
            room -= len(file.pending)
        return room > 0

    def _first_files_pages(
        self, files: deque[_File[Result]], ahead: int
    ) -> Iterator[Result | BadPage]:
        file, number = files[0], 1
        while file.pending:
            page = file.pending.popleft().result()
            self._ask_for_pages(files, ahead)
            # Workers may have got further, but the result must not depend on their number.
            yield BadPage(number, _NOT_TRIED) if file.given_up_before(number) else page
            number += 1

    def _read_page(self, file: _File[Result], number: int) -> Result | BadPage:
        """In one of the threads. Raises BadFile only where the file can't be opened."""
        if file.given_up_before(number):
            return BadPage(number, _NOT_TRIED)
        worker = self._idle.get()
        try:
            if number == 1:
                file.count = worker.count(file.job)
            try:
                return worker.page(file.job, number, ANALYSIS_SIDE)
            except BadFile as error:
                if isinstance(error, DecoderLost):
                    file.losses.append(number)
                return BadPage(number, str(error))
        finally:
            self._idle.put(worker)
