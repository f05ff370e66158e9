"""Which services a home runs, and how each is started."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

from nightdesk.settings import LOOPBACK, Settings
from nightdesk_ops.stack import airflow_config, state

STORES = ("minio", "index")

_NO_TELEMETRY = {
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "DO_NOT_TRACK": "1",
}
# The user may run an Airflow or a MinIO of their own, whose variables must not steer ours.
_NOT_INHERITED = ("NIGHTDESK_", "AIRFLOW_", "MINIO_", "DEV_MODE")


@dataclass(frozen=True)
class Service:
    name: str
    command: list[str]
    variables: dict[str, str] = field(default_factory=dict)
    port: str | None = None
    """The setting that holds its port."""
    host: str = LOOPBACK
    after: tuple[Path, ...] = ()
    """Files that must exist before it starts."""
    makes: Path | None = None
    """For a job that runs once: the file that records its success."""


def python(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", module, *arguments]


def minio_binary(home: Path) -> Path:
    return home / "bin" / "minio"


def plan(settings: Settings) -> list[Service]:
    prepared = state.prepared_file(settings.home)
    services = [] if settings.s3_url else [_minio(settings)]
    if not settings.qdrant_url:
        index = python("nightdesk_ops.index_service")
        services.append(Service("index", index, {"OPENBLAS_NUM_THREADS": "1"}, "index_port"))
    if settings.inbox_host:
        door = python("nightdesk_ops.stack.door")
        services.append(Service("inbox", door, port="inbox_port", host=settings.inbox_host))
    app = python("nightdesk_ui")
    services.append(Service("app", app, port="app_port", host=settings.app_host, after=(prepared,)))
    return services + _airflow(settings, prepared)


def environment(settings: Settings) -> dict[str, str]:
    """What every service inherits."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(_NOT_INHERITED)}
    unproxied = ",".join(filter(None, [LOOPBACK, os.getenv("no_proxy") or os.getenv("NO_PROXY")]))
    return {
        **inherited,
        **_NO_TELEMETRY,
        **settings.as_variables(),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.getenv("PATH", os.defpath)]),
        "PYTHONUNBUFFERED": "1",
        "no_proxy": unproxied,
        "NO_PROXY": unproxied,
    }


def _minio(settings: Settings) -> Service:
    folder = settings.home / "minio"
    command = [str(minio_binary(settings.home)), "server", str(folder / "data"), "--quiet"]
    command += ["--address", f"{LOOPBACK}:{settings.minio_port}"]
    command += ["--certs-dir", str(folder / "certs")]
    variables = {
        "MINIO_ROOT_USER": settings.s3_access_key,
        "MINIO_ROOT_PASSWORD": settings.s3_secret_key.get_secret_value(),
        "MINIO_SITE_REGION": settings.s3_region or "",
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        "MINIO_SCANNER_SPEED": "slowest",
    }
    return Service("minio", command, variables, "minio_port")


def _airflow(settings: Settings, prepared: Path) -> list[Service]:
    variables = airflow_config.variables(settings)
    migrated = airflow_config.migration_mark(settings)

    def airflow(*arguments: str) -> list[str]:
        return python("airflow", *arguments)

    scheduler = python("nightdesk_ops.stack.scheduler", "scheduler", "--skip-serve-logs")
    return [
        Service("migration", airflow("db", "migrate"), variables, makes=migrated),
        Service("airflow", airflow("api-server"), variables, "airflow_port", after=(migrated,)),
        Service("dag-processor", airflow("dag-processor"), variables, after=(migrated,)),
        Service("scheduler", scheduler, variables, after=(migrated, prepared)),
    ]
