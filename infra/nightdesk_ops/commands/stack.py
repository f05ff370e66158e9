"""`up`, `down`, `service` and `scanner`."""

import sys
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from nightdesk.settings import Settings


def up() -> None:
    """Start MinIO, the index, Airflow and the app in the background."""
    from nightdesk.settings import SETTINGS_FILE, default_home
    from nightdesk_ops.stack import control, provision

    home = default_home()
    settings = control.up(home, say=lambda step: typer.echo(step, err=True))
    typer.echo("Nightdesk is running.")
    _show_links(settings)
    if given := provision.given_as_variables(home):
        typer.echo(
            f"\nUntil `nightdesk down`, every command uses your {', '.join(given)}.\n"
            f"To keep a setting for good, put it in {home / SETTINGS_FILE}."
        )


def links() -> None:
    """Show the addresses of the app and Airflow, and how to sign in."""
    from nightdesk.settings import Settings

    _show_links(Settings.load())


def down() -> None:
    """Stop the services. Work that is cut short is taken up after the next `up`."""
    from nightdesk.settings import default_home
    from nightdesk_ops.stack import control

    stopped = control.down(default_home())
    typer.echo("Nightdesk has stopped." if stopped else "Nightdesk was not running.")


def service() -> None:
    """Write a systemd unit that starts Nightdesk when this machine boots."""
    from nightdesk.settings import SETTINGS_FILE, Settings
    from nightdesk_ml.errors import NightdeskError
    from nightdesk_ops.stack import provision, systemd

    home = Settings.load().home
    if given := provision.given_as_variables(home):
        raise NightdeskError(
            f"After a reboot, {', '.join(given)} would be lost. "
            f"Put the same in {home / SETTINGS_FILE} first."
        )
    unit = systemd.write_unit(home)
    typer.echo(
        f"Wrote {unit}. To start it now and at every boot:\n"
        "  systemctl --user daemon-reload\n"
        f"  systemctl --user enable --now {unit.name}\n"
        "  loginctl enable-linger"
    )


scanner = typer.Typer(no_args_is_help=True, help="Keys that can only add to the inbox.")


@scanner.command("add")
def add_scanner(name: str) -> None:
    """Make a scanner's key, and show it once."""
    from nightdesk.settings import Settings
    from nightdesk_ops.stack.scanners import Scanners

    settings = Settings.load()
    access_key, secret_key = Scanners(settings).add(name)
    typer.echo(
        f"Endpoint:   {settings.inbox_url}\n"
        f"Bucket:     {settings.inbox_bucket}\n"
        f"Access key: {access_key}\n"
        f"Secret key: {secret_key}"
    )
    if not settings.inbox_host:
        typer.echo("Other machines can reach the inbox once NIGHTDESK_INBOX_HOST is set.", err=True)


@scanner.command("list")
def list_scanners() -> None:
    """Name the scanners that have a key."""
    from nightdesk.settings import Settings
    from nightdesk_ops.stack.scanners import Scanners

    for name in Scanners(Settings.load()).names():
        typer.echo(name)


@scanner.command("remove")
def remove_scanner(name: str) -> None:
    """Withdraw a scanner's key. Its scans stay."""
    from nightdesk.settings import Settings
    from nightdesk_ops.stack.scanners import Scanners

    Scanners(Settings.load()).remove(name)
    typer.echo(f"The key of {name} no longer works.")


def _show_links(settings: "Settings") -> None:
    from nightdesk_ops.stack import provision

    # Anything but a terminal may be a log or the system's journal.
    if sys.stdout.isatty() and settings.admin_password.get_secret_value():
        password = f"the password {settings.admin_password.get_secret_value()}"
    else:
        file = provision.source_of(settings.home, "admin_password")
        password = f"the NIGHTDESK_ADMIN_PASSWORD in {file}"
    typer.echo(
        f"  App      {settings.app_url}\n"
        f"  Airflow  {settings.airflow_url}\n"
        f"  Inbox    {settings.inbox_url} (S3, bucket {settings.inbox_bucket})\n"
        f"Sign in to the app and to Airflow as admin, with {password}"
    )


def register(app: typer.Typer, train: typer.Typer, evaluate: typer.Typer) -> None:
    for command in (up, down, links, service):
        app.command()(command)
    app.add_typer(scanner, name="scanner")
