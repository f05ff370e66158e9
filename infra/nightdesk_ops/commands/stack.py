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
    if given := provision.remembered(home):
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
    for command in (up, down, links):
        app.command()(command)
