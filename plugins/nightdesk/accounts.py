"""Members of staff, and what each may do."""

import re
import unicodedata
from dataclasses import dataclass
from enum import StrEnum

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import Delete, Update, delete, insert, select, update

from nightdesk.archive import Archive
from nightdesk.catalog.account_tables import accounts
from nightdesk.errors import NotFound
from nightdesk_ml.errors import NightdeskError

SHORTEST_PASSWORD = 8
_NAME = re.compile(r"\w[\w.@-]{0,63}")


class Role(StrEnum):
    """Each may do all that the ones before it may."""

    VIEWER = "viewer"
    REVIEWER = "reviewer"
    ADMIN = "admin"


@dataclass(frozen=True)
class User:
    name: str
    role: Role

    def may(self, role: Role) -> bool:
        return list(Role).index(self.role) >= list(Role).index(role)


ADMIN = User("admin", Role.ADMIN)
"""Built in, with the password in the settings. Commands act as this user."""


class Forbidden(NightdeskError):
    """The user's role does not allow it."""


def require(user: User, role: Role) -> None:
    if not user.may(role):
        raise Forbidden(f"This needs the role {role}, and yours is {user.role}. Ask an admin.")


def canonical(name: str) -> str:
    """Names are the same whatever their case, and however a keyboard composes an accent."""
    return unicodedata.normalize("NFKC", name).strip().lower()


def add(archive: Archive, name: str, role: Role, password: str) -> User:
    name = _own_name(name)
    if not _NAME.fullmatch(name):
        raise NightdeskError("A name is up to 64 letters, digits and . _ - @, with no spaces.")
    row = {"name": name, "role": role, "password_hash": hashed(password)}
    with archive.catalog.write() as db:
        if db.scalar(select(accounts.c.name).where(accounts.c.name == name)):
            raise NightdeskError(f"There is already an account named {name}.")
        db.execute(insert(accounts), row)
    return User(name, role)


def everyone(archive: Archive) -> list[User]:
    with archive.catalog.read() as db:
        rows = db.execute(select(accounts).order_by(accounts.c.name))
        return [ADMIN, *(User(row.name, Role(row.role)) for row in rows)]


def remove(archive: Archive, name: str) -> None:
    """Their corrections stay, under their name."""
    _change(archive, name, delete(accounts))


def set_password(archive: Archive, name: str, password: str) -> None:
    _change(archive, name, update(accounts).values(password_hash=hashed(password)))


def set_role(archive: Archive, name: str, role: Role) -> None:
    _change(archive, name, update(accounts).values(role=role))


def hashed(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise NightdeskError(f"A password needs at least {SHORTEST_PASSWORD} characters.")
    return PasswordHasher().hash(unicodedata.normalize("NFKC", password))


def matches(password_hash: str, password: str) -> bool:
    try:
        return PasswordHasher().verify(password_hash, unicodedata.normalize("NFKC", password))
    except VerificationError:
        return False


def _change(archive: Archive, name: str, change: Update | Delete) -> None:
    with archive.catalog.write() as db:
        if not db.execute(change.where(accounts.c.name == _own_name(name))).rowcount:
            raise NotFound(f"There is no account named {name}. See `nightdesk user list`.")


def _own_name(name: str) -> str:
    if canonical(name) == ADMIN.name:
        raise NightdeskError(
            "The account admin is built in. Its password is the setting NIGHTDESK_ADMIN_PASSWORD."
        )
    return canonical(name)
