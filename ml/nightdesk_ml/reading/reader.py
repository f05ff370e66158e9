"""Reads pages in guarded workers, at the lowest priority."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from queue import LifoQueue

from nightdesk_ml.errors import BadFile
from nightdesk_ml.guard import Job, Worker
from nightdesk_ml.reading.tesseract import Tesseract
from nightdesk_ml.reading.words import Reading
from nightdesk_ml.records import Geometry, Limits

FULL_SIDE = 6000
"""A larger page is halved: A4 at 600 dpi is read at 300."""
_PATIENCE = 30
"""A worker that yields to every other process may need many times a page's own time."""


class Reader:
    """Raises NightdeskError if the engine or a language is not there."""

    def __init__(self, languages: str, limits: Limits, workers: int) -> None:
        engine = Tesseract(languages, limits.page_seconds)
        engine.check()
        patient = replace(limits, page_seconds=_PATIENCE * limits.page_seconds)
        self._workers = [Worker(patient, partial(_make_step, engine)) for _ in range(workers)]
        self._idle: LifoQueue[Worker[Reading]] = LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(workers, "nightdesk-reader")
        self._job = Job(Path())

    def read(self, path: Path, number: int, geometry: Geometry) -> Future[Reading | BadFile]:
        """The file must stay until its pages are done. Ask for a file's pages in a row."""
        if path != self._job.path:
            self._job = Job(path)
        return self._threads.submit(self._read, self._job, number, geometry)

    def close(self) -> None:
        for worker in self._workers:
            worker.interrupt()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.close()

    def _read(self, job: Job, number: int, geometry: Geometry) -> Reading | BadFile:
        worker = self._idle.get()
        try:
            return worker.page(job, number, FULL_SIDE, job.path.absolute(), geometry)
        except BadFile as fault:
            return fault
        finally:
            self._idle.put(worker)


def _make_step(engine: Tesseract) -> Callable[..., Reading]:
    """Only the worker yields. Its parent takes locks that others wait for."""
    from nightdesk_ml.reading.page import read_page

    os.nice(19)
    return partial(read_page, engine)
