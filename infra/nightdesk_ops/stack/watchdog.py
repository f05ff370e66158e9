"""Ends a part of Airflow that is alive but does no work, so that the supervisor starts it anew.

After a full disk, the scheduler can hang for ever in its own shutdown.
"""

import logging
import signal
import time
from contextlib import suppress

from nightdesk.settings import Settings
from nightdesk_ops.stack import probes, processes, state

log = logging.getLogger(__name__)

WATCHED = ("scheduler", "dag-processor")
_PERIOD_SECONDS = 10
_MISSES, _MISSES_AT_START = 3, 15


def watch(settings: Settings, name: str) -> None:
    """A miss counts only while Airflow's API answers, since that is who reports the heartbeat."""
    watched, left = None, 0
    while True:
        time.sleep(_PERIOD_SECONDS)
        with suppress(OSError, ValueError, KeyError):
            now = state.load(settings.home)
            process = now.services[name].process if now else None
            if process != watched:
                watched, left = process, _MISSES_AT_START
            if probes.answers(settings, name):
                left = _MISSES
            elif process and probes.answers(settings, "airflow"):
                left -= 1
                if left <= 0:
                    log.warning("%s shows no heartbeat, and is ended", name)
                    processes.send([process], signal.SIGKILL)
