"""What the supervisor tells the commands, in `run/state.json`."""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from nightdesk.settings import Settings
from nightdesk_ops.stack import processes
from nightdesk_ops.stack.processes import Process


class ServiceState(BaseModel):
    process: Process | None = None
    family: set[Process] = set()
    exits: int = 0
    last_exit: str = ""


class State(BaseModel):
    version: Literal[1] = 1
    home: Path
    supervisor: Process
    started: float
    fingerprint: dict[str, str]
    services: dict[str, ServiceState]

    def save(self) -> None:
        draft = run_folder(self.home) / "state.draft"
        draft.write_text(self.model_dump_json())
        draft.replace(state_file(self.home))


def run_folder(home: Path) -> Path:
    return home / "run"


def state_file(home: Path) -> Path:
    return run_folder(home) / "state.json"


def pid_file(home: Path) -> Path:
    return run_folder(home) / "supervisor.pid"


def prepared_file(home: Path) -> Path:
    """Made by `up` once the buckets, catalog and collection exist."""
    return run_folder(home) / "prepared"


def load(home: Path) -> State | None:
    try:
        state = State.model_validate_json(state_file(home).read_bytes())
    except (OSError, ValidationError):
        return None
    # A copy of a running home must not stop the original's services.
    return state if state.home == home or not state.home.exists() else None


def pids(settings: Settings) -> dict[str, int]:
    """The pid of each service that runs, and of the `supervisor`."""
    state = load(settings.home)
    if not state:
        return {}
    known = {name: each.process for name, each in state.services.items()}
    known["supervisor"] = state.supervisor
    return {name: each.pid for name, each in known.items() if each and processes.alive(each)}


def fingerprint(settings: Settings) -> dict[str, str]:
    """Tells what has changed that the services read only as they start. It holds no secret."""
    from importlib.metadata import version

    inputs = settings.as_variables() | {"Nightdesk's version": version("nightdesk")}
    if settings.tls_cert:
        inputs["the certificate"] = settings.tls_cert.read_text(errors="replace")
    return {name: hashlib.sha256(value.encode()).hexdigest()[:16] for name, value in inputs.items()}
