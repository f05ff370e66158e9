"""Follows a stack that is starting, does the set-up between its steps, and names what fails."""

import time
from collections.abc import Callable
from datetime import datetime

from nightdesk.settings import Settings
from nightdesk_ml.errors import NightdeskError
from nightdesk_ops.stack import airflow_config, logs, probes, processes, state
from nightdesk_ops.stack.services import STORES

_PATIENCE_SECONDS = 300


class Startup:
    def __init__(
        self, settings: Settings, begun: state.State, say: Callable[[str], object]
    ) -> None:
        self._settings = settings
        self._begun = begun
        self._say = say

    def finish(self, *, whole: bool) -> None:
        self._check_external()
        self._await(*(STORES if whole else self._begun.services))
        if not whole:
            return
        from nightdesk.archive import Archive
        from nightdesk_ops.airflow_api import Airflow

        self._say("Preparing the archive and its model")
        Archive(self._settings).prepare()
        state.prepared_file(self._settings.home).touch()
        self._say("Waiting for Airflow and the app")
        self._await("airflow")
        airflow = Airflow(self._settings)
        airflow.ensure_pool("gpu", slots=1)

        def parsed() -> bool:
            since = datetime.fromtimestamp(self._begun.started).astimezone()
            for file, trace in airflow.import_errors(since).items():
                raise self._failure("dag-processor", f"cannot load {file}", trace.splitlines()[-1])
            return airflow.parsed_files(since) >= airflow_config.dag_files()

        self._until("dag-processor", parsed)
        self._await(*(name for name in self._begun.services if name != "migration"))

    def _check_external(self) -> None:
        for name, url, check in (
            ("minio", self._settings.s3_url, "NIGHTDESK_S3_URL"),
            ("index", self._settings.qdrant_url, "NIGHTDESK_QDRANT_URL and _QDRANT_API_KEY"),
        ):
            if url and not probes.answers(self._settings, name):
                raise NightdeskError(
                    f"{url} does not answer, or refuses Nightdesk. Check that it is running, "
                    f"that this machine trusts its certificate, and {check}."
                )

    def _await(self, *names: str) -> None:
        for name in names:
            self._until(name, lambda name=name: probes.answers(self._settings, name))  # type: ignore[misc]

    def _until(self, name: str, ready: Callable[[], bool]) -> None:
        started = time.monotonic()
        while not ready():
            self._check_exits()
            waited = time.monotonic() - started
            if waited > _PATIENCE_SECONDS:
                raise self._failure(name, f"did not answer in {_PATIENCE_SECONDS} s")
            time.sleep(0.1 if waited < 2 else 0.3)

    def _check_exits(self) -> None:
        now = state.load(self._settings.home)
        if not (now and processes.alive(now.supervisor)):
            raise self._failure("supervisor", "has stopped")
        for name, service in now.services.items():
            # One exit may be chance, such as a kill just before `up`; the second is a fault.
            if service.exits >= self._begun.services[name].exits + 2:
                raise self._failure(name, f"failed to start ({service.last_exit})")

    def _failure(self, name: str, what: str, cause: str | None = None) -> NightdeskError:
        log = logs.path(self._settings.home, name)
        log.touch()
        return NightdeskError(f"{name} {what}: {cause or logs.last_words(log)}\nThe log is {log}.")
