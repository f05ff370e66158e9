"""The process that owns one Edge shard.

Edge holds the interpreter's lock through every call, and a damaged shard or a full disk can
kill it, so it never runs in the process that answers HTTP.
"""

import multiprocessing
import os
import signal
import threading
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from filelock import FileLock

from nightdesk_ops.index_service.refusal import Refusal

_PROCESSES = multiprocessing.get_context("forkserver")


def preload() -> None:
    """Imports Edge and the request models once, so that a worker starts in milliseconds."""
    from multiprocessing import forkserver

    _PROCESSES.set_forkserver_preload(["nightdesk_ops.index_service.calls", __name__])
    forkserver.ensure_running()


class WorkerDied(Refusal):
    def __init__(self) -> None:
        super().__init__(503, "The index's engine stopped during this call. Try again.")


class Worker:
    """Opens the shard in `folder`, or creates it from the body of a create-collection call."""

    def __init__(self, folder: Path, create: bytes | None = None) -> None:
        self._pipe, theirs = _PROCESSES.Pipe()
        self._turn = threading.Lock()
        self._process = _PROCESSES.Process(
            target=_serve, args=(folder, create, theirs), daemon=True
        )
        self._process.start()
        theirs.close()
        self._receive()

    @property
    def alive(self) -> bool:
        return not self._pipe.closed and self._process.is_alive()

    def call(self, call: str, body: bytes = b"") -> tuple[bytes, int]:
        with self._turn:
            try:
                self._pipe.send((call, body))
            except OSError:
                raise WorkerDied from None
            return self._receive()

    def close(self) -> None:
        with self._turn:
            self._pipe.close()
            self._process.join()

    def kill(self) -> None:
        self._process.kill()

    def _receive(self) -> Any:
        try:
            answer = self._pipe.recv()
        except (EOFError, OSError):
            self._pipe.close()
            raise WorkerDied from None
        if isinstance(answer, Refusal):
            raise answer
        return answer


def _serve(folder: Path, create: bytes | None, pipe: Connection) -> None:
    """Answers until the pipe closes, which it also does when the service is killed."""
    from qdrant_edge import EdgeShard

    from nightdesk_ops.index_service import calls

    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with FileLock(folder / "owner.lock"):
        try:
            shard = calls.create(str(folder), create) if create else EdgeShard.load(str(folder))
        except Exception as error:
            pipe.send(_refusal(error))
            return
        pipe.send(None)
        try:
            while True:
                pipe.send(_answer(shard, *pipe.recv()))
        except (EOFError, OSError):
            shard.close()


def _answer(shard: Any, call: str, body: bytes) -> tuple[bytes, int] | Refusal:
    from nightdesk_ops.index_service import calls

    try:
        if call == "flush":
            shard.flush()
        elif call == "optimize":
            for thread in Path("/proc/self/task").glob("*"):
                os.setpriority(os.PRIO_PROCESS, int(thread.name), 19)
            shard.optimize()
        else:
            return calls.answer(shard, call, body)
    except Exception as error:
        return _refusal(error)
    return b"", 0


def _refusal(error: Exception) -> Refusal:
    """Edge raises bare exceptions, so only their text tells whose fault they are."""
    if isinstance(error, Refusal):
        return error
    text = str(error)
    if text.startswith("No point with id"):
        return Refusal(404, f"Not found: {text}")
    ours = any(word in text.lower() for word in ("service runtime", "os error", "out of memory"))
    return Refusal(500 if ours else 400, text)
