"""The background process that starts the services, and starts again any that ends."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from filelock import FileLock

from nightdesk.settings import Settings
from nightdesk_ops.stack import logs, processes, services, state, watchdog
from nightdesk_ops.stack.services import Service

log = logging.getLogger(__name__)

GRACE_SECONDS = 5
_LONGEST_PAUSE = 30
_STEADY_SECONDS = 60
# These go first, so that what they are doing can still reach the others.
_CLIENTS = ("scheduler", "dag-processor", "app", "inbox")


class Child:
    def __init__(self, service: Service, settings: Settings) -> None:
        self.service = service
        self.state = state.ServiceState()
        self._settings = settings
        self._popen: subprocess.Popen[bytes] | None = None
        self._started = self._not_before = self._pause = 0.0

    def tend(self) -> None:
        if self._popen is None:
            if self._due():
                self._start()
        elif os.waitid(os.P_PID, self._popen.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            # Its orphans would hold the port, or carry on with a task that is being retried.
            processes.end(processes.family(self.state.family, session=self._popen.pid))
            code = self._popen.wait()
            if code == 0 and self.service.makes:
                self._popen, self.state = None, state.ServiceState()
                self.service.makes.touch()
            else:
                self._ended(f"signal {-code}" if code < 0 else f"exit status {code}")

    def _due(self) -> bool:
        done = self.service.makes and self.service.makes.exists()
        ready = all(path.exists() for path in self.service.after)
        return ready and not done and time.monotonic() >= self._not_before

    def _start(self) -> None:
        self._started = time.monotonic()
        try:
            with logs.path(self._settings.home, self.service.name).open("ab") as output:
                self._popen = subprocess.Popen(
                    self.service.command,
                    env=os.environ | self.service.variables,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
        except OSError as error:
            self._ended(str(error))
            return
        self.state.process = processes.identify(self._popen.pid)
        self.state.family = {self.state.process} if self.state.process else set()
        log.info("Started %s as process %d", self.service.name, self._popen.pid)

    def _ended(self, how: str) -> None:
        steady = time.monotonic() - self._started > _STEADY_SECONDS
        self._pause = 0.5 if steady else min(_LONGEST_PAUSE, self._pause * 2 or 0.5)
        self._not_before = time.monotonic() + self._pause
        self._popen = None
        self.state = state.ServiceState(exits=self.state.exits + 1, last_exit=how)
        log.warning("%s ended (%s); next start in %g s", self.service.name, how, self._pause)


def supervise(settings: Settings, names: list[str]) -> None:
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    children = [Child(each, settings) for each in services.plan(settings) if each.name in names]
    me = processes.identify(os.getpid())
    assert me
    current = state.State(
        home=settings.home,
        supervisor=me,
        started=time.time(),
        fingerprint=state.fingerprint(settings),
        services={},
    )

    def record() -> None:
        seen = {child.service.name: child.state.model_copy() for child in children}
        if seen != current.services:
            current.model_copy(update={"services": seen}).save()
            current.services = seen

    chores: list[tuple[float, Callable[[], object]]] = [
        *((0, step) for child in children for step in (child.tend, record)),
        (2, lambda: _count_heads(children)),
        (10, lambda: logs.rotate(settings.home)),
        (86_400, lambda: logs.prune_tasks(settings.home)),
    ]
    state.pid_file(settings.home).write_text(f"{me.pid}\n")
    for name in watchdog.WATCHED:
        threading.Thread(target=watchdog.watch, args=(settings, name), daemon=True).start()
    try:
        _repeat(chores, stopping)
    finally:
        _stop(children)
        log.info("Stopped")


def _repeat(chores: list[tuple[float, Callable[[], object]]], stopping: threading.Event) -> None:
    due = [0.0] * len(chores)
    while not stopping.is_set():
        for number, (every, chore) in enumerate(chores):
            if time.monotonic() >= due[number]:
                due[number] = time.monotonic() + every
                with suppress(OSError):  # A full disk must not end the supervisor.
                    chore()
        time.sleep(0.2)


def _count_heads(children: list[Child]) -> None:
    """On record, descendants can be ended even after the supervisor and their parents died."""
    everyone = processes.census()
    for child in children:
        child.state.family = processes.family(child.state.family, among=everyone)


def _stop(children: list[Child]) -> None:
    for clients in (True, False):
        wave = [child for child in children if (child.service.name in _CLIENTS) == clients]
        processes.end({each for child in wave for each in child.state.family}, GRACE_SECONDS)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    os.umask(0o077)
    loaded = Settings.load()
    # An `up` that was killed may have left a supervisor that is not on record yet.
    with FileLock(loaded.home / "supervisor.lock", timeout=0):
        supervise(loaded, sys.argv[1:])
