"""Finds and ends the stack's own processes, and never another that has taken over a pid."""

import os
import signal
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Process(NamedTuple):
    """A pid is reused, but not with the same start time in the same boot."""

    pid: int
    born: str


class _Seen(NamedTuple):
    process: Process
    parent: int
    session: int


def identify(pid: int) -> Process | None:
    seen = _look(pid)
    return seen.process if seen else None


def alive(process: Process) -> bool:
    return identify(process.pid) == process


def census() -> list[_Seen]:
    pids = (path.name for path in Path("/proc").iterdir() if path.name.isdigit())
    return [seen for pid in pids if (seen := _look(pid))]


def family(
    known: Iterable[Process], session: int | None = None, among: list[_Seen] | None = None
) -> set[Process]:
    """Those of `known` that still run, with their descendants and the rest of their sessions.

    Each service leads a session of its own, which its orphans stay in. Pass `session` only
    for a child that has not been reaped, since until then nothing else can have its number.
    """
    known = set(known)
    everyone = among or census()
    found: set[_Seen] = set()
    joining = {seen for seen in everyone if seen.process in known or seen.session == session}
    while joining:
        found |= joining
        parents = {seen.process.pid for seen in joining}
        sessions = {seen.session for seen in joining} - {os.getsid(0)}
        joining = {seen for seen in everyone if seen.parent in parents or seen.session in sessions}
        joining -= found
    return {seen.process for seen in found}


def send(processes: Iterable[Process], number: signal.Signals) -> None:
    for process in processes:
        if alive(process):
            with suppress(ProcessLookupError):
                os.kill(process.pid, number)


def wait(processes: Iterable[Process], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while any(map(alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)


def end(known: Iterable[Process], grace: float = 0) -> None:
    """Ends whole families: asks first, and kills what is left after `grace` seconds."""
    members = family(known)
    if grace:
        send(members, signal.SIGTERM)
        wait(members, grace)
    members = family(members)
    send(members, signal.SIGKILL)
    wait(members, 10)


def _look(pid: int | str) -> _Seen | None:
    try:
        stat = Path(f"/proc/{pid}/stat").read_bytes()
    except OSError:
        return None
    state, parent, _, session, *rest = stat.rpartition(b")")[2].split()
    threads, started = int(rest[13]), int(rest[15])
    if state == b"Z" and threads <= 1:
        return None
    return _Seen(Process(int(pid), f"{_boot()}:{started}"), int(parent), int(session))


@cache
def _boot() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
