"""`nightdesk user`: the accounts that staff sign in to the app with."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from nightdesk.archive import Archive

RoleName = Literal["viewer", "reviewer", "admin"]

user = typer.Typer(no_args_is_help=True, help="Manage the accounts that staff sign in with.")


def register(app: typer.Typer, train: typer.Typer, evaluate: typer.Typer) -> None:
    app.add_typer(user, name="user")


@user.command()
def add(
    name: str,
    role: Annotated[
        RoleName,
        typer.Option(help="A viewer finds pages, a reviewer corrects them, an admin does all."),
    ] = "viewer",
) -> None:
    """Add an account. Its password is asked for, or read from standard input."""
    from nightdesk import accounts

    added = accounts.add(_archive(), name, accounts.Role(role), _read_password())
    print(f"Added {added.name} as {added.role}.")


@user.command("list")
def list_accounts() -> None:
    """List the accounts and their roles."""
    from nightdesk import accounts

    for each in accounts.everyone(_archive()):
        print(f"{each.name:<24} {each.role}")


@user.command()
def remove(name: str) -> None:
    """Remove an account and sign it out. Its corrections stay."""
    from nightdesk import accounts

    accounts.remove(_archive(), name)
    print(f"Removed {name}.")


@user.command()
def password(name: str) -> None:
    """Give an account a new password, and sign it out everywhere."""
    from nightdesk import accounts

    accounts.set_password(_archive(), name, _read_password())
    print(f"Changed the password of {name}.")


@user.command()
def role(name: str, role: RoleName) -> None:
    """Give an account another role, from its next click on."""
    from nightdesk import accounts

    accounts.set_role(_archive(), name, accounts.Role(role))
    print(f"{name} is now {role}.")


def _archive() -> "Archive":
    from nightdesk.archive import Archive

    return Archive()


def _read_password() -> str:
    """Never an argument, which other users of the machine could read."""
    if sys.stdin.isatty():
        return typer.prompt("Password", hide_input=True, confirmation_prompt=True)
    return sys.stdin.readline().rstrip("\r\n")
