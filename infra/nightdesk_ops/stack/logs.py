"""The services' logs: where they are, what they end with, and how they are kept small."""

import os
import time
from contextlib import suppress
from pathlib import Path

MAX_BYTES = 10 * 2**20
TASK_LOG_DAYS = 60


def path(home: Path, service: str) -> Path:
    return home / "logs" / f"{service}.log"


def task_folder(home: Path) -> Path:
    return home / "logs" / "tasks"


def last_words(log: Path) -> str:
    """The last line that names an error, else the last line."""
    lines = _tail(log, 4096).decode(errors="replace").splitlines()
    lines = [line.strip() for line in lines if line.strip()][-8:] or ["it wrote nothing"]
    errors = [line for line in lines if any(word in line.lower() for word in ("error", "fatal"))]
    return (errors or lines)[-1][-300:]


def rotate(home: Path) -> None:
    """Services append, so a log can be emptied under them."""
    for log in (home / "logs").glob("*.log"):
        if log.stat().st_size > MAX_BYTES:
            ending = _tail(log, MAX_BYTES)
            os.truncate(log, 0)
            log.with_suffix(".log.1").write_bytes(ending)


def prune_tasks(home: Path) -> None:
    oldest = time.time() - TASK_LOG_DAYS * 86_400
    deepest_first = sorted(task_folder(home).rglob("*"), reverse=True)
    for old in [each for each in deepest_first if each.lstat().st_mtime < oldest]:
        with suppress(OSError):  # A folder that still holds a newer log.
            old.rmdir() if old.is_dir() else old.unlink()


def _tail(log: Path, size: int) -> bytes:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - size))
        return file.read(size)
