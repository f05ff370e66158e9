"""What a home needs before its first start: secrets, free ports, and checked settings."""

import errno
import os
import secrets
import socket
import ssl
from contextlib import ExitStack
from pathlib import Path

from dotenv import dotenv_values, set_key
from filelock import FileLock, Timeout

from nightdesk.settings import GENERATED_FILE, RUNNING_FILE, SETTINGS_FILE, Settings, variable
from nightdesk_ml.errors import NightdeskError
from nightdesk_ops.stack.conda import user_cache
from nightdesk_ops.stack.services import Service

_SETTINGS_TEMPLATE = """\
# Nightdesk's settings, one to a line. `nightdesk up` applies a change.
# NIGHTDESK_SCHEDULE="0 2 * * *"
"""


def make_secrets(settings: Settings) -> Settings:
    if not (own := settings.home / SETTINGS_FILE).exists():
        own.write_text(_SETTINGS_TEMPLATE)
    own.chmod(0o600)
    if settings.s3_url and variable("s3_secret_key") not in _named(settings.home):
        raise NightdeskError(
            "NIGHTDESK_S3_URL needs NIGHTDESK_S3_ACCESS_KEY and NIGHTDESK_S3_SECRET_KEY."
        )
    sizes = {"admin_password": 10, "signing_key": 32, "s3_secret_key": 20}
    if not settings.qdrant_url:
        sizes["qdrant_api_key"] = 32
    for name, size in sizes.items():
        if not getattr(settings, name).get_secret_value():
            _write(settings.home / GENERATED_FILE, variable(name), secrets.token_hex(size))
    return Settings.load(settings.home)


def remember_variables(settings: Settings) -> None:
    for name, value in settings.as_variables().items():
        if os.environ.get(name) and name != variable("home"):
            _write(settings.home / RUNNING_FILE, name, value)


def given_as_variables(home: Path) -> list[str]:
    """The settings that `settings.env` alone would not give."""
    names = [variable(field) for field in Settings.model_fields if field != "home"]
    given = dotenv_values(home / RUNNING_FILE) | {k: v for k in names if (v := os.getenv(k))}
    kept = dotenv_values(home / SETTINGS_FILE)
    return sorted(name for name, value in given.items() if kept.get(name) != value)


def source_of(home: Path, field: str) -> Path:
    """The file whose value of this setting counts."""
    files = (home / name for name in (RUNNING_FILE, SETTINGS_FILE))
    named = (file for file in files if dotenv_values(file).get(variable(field)))
    return next(named, home / GENERATED_FILE)


def check_tls(settings: Settings) -> None:
    if not settings.tls_cert:
        return
    try:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
    except OSError as error:
        raise NightdeskError(
            f"{settings.tls_cert} and {settings.tls_key} must be a certificate and its key, "
            f"in PEM form and with no passphrase: {error}"
        ) from None


def choose_ports(settings: Settings, services: list[Service], held: ExitStack) -> Settings:
    """Moves a port that is taken, unless the user named it. `held` reserves the choices."""
    named = _named(settings.home)
    wanted = [(each.port, each) for each in services if each.port]
    for field, service in sorted(wanted, key=lambda each: variable(each[0]) not in named):
        name, port = variable(field), getattr(settings, field)
        while not _reserve(service.host, port, held):
            if name in named:
                raise NightdeskError(
                    f"Port {port} ({name}) is in use, so {service.name} cannot start. "
                    "Stop what is using it, or name another port."
                )
            port = port + 1 if port < 65_535 else 1024
        if port != getattr(settings, field):
            _write(settings.home / GENERATED_FILE, name, str(port))
    return Settings.load(settings.home)


def _reserve(host: str, port: int, held: ExitStack) -> bool:
    """The lock stops a second home from choosing the port before the service has bound it."""
    try:
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((host, port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            return False
        raise NightdeskError(f"Nightdesk cannot listen on {host}:{port}: {error}") from None
    try:
        held.enter_context(FileLock(user_cache() / "ports" / str(port), timeout=0))
    except Timeout:
        return False
    return True


def _named(home: Path) -> set[str]:
    """The settings that the user chose."""
    sources = (os.environ, dotenv_values(home / SETTINGS_FILE), dotenv_values(home / RUNNING_FILE))
    return {name.upper() for source in sources for name, value in source.items() if value}


def _write(file: Path, name: str, value: str) -> None:
    file.touch(0o600)
    set_key(file, name, value, quote_mode="auto")
