"""The SQL database that accounts for scans, pages and corrections."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, create_engine, event, inspect, text
from sqlalchemy.exc import DatabaseError, OperationalError

from nightdesk.catalog import account_tables, teaching_tables, text_tables  # noqa: F401
from nightdesk.catalog.tables import metadata
from nightdesk.errors import Outage
from nightdesk_ml.errors import NightdeskError

MIGRATIONS = Path(__file__).parent / "migrations"
T = TypeVar("T")


def chunked(items: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """Lists short enough for one `IN (...)`, one request or one brief transaction."""
    rest = iter(items)
    while chunk := list(islice(rest, size)):
        yield chunk


class Catalog:
    """Any number of readers beside one writer at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)), connect_args={"timeout": 120}, max_overflow=-1
        )
        event.listen(self._engine, "connect", _configure)
        self._checked = False

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view."""
        self._check_format()
        with self._transaction("BEGIN") as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, during which nobody else writes. Call no service inside it."""
        self._check_format()
        with self._transaction("BEGIN IMMEDIATE") as db:
            yield db

    def upgrade(self) -> None:
        """Create the catalog, or bring an older one up to date."""
        from alembic import command
        from alembic.config import Config

        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with self._transaction("BEGIN IMMEDIATE") as db:
            config = Config(attributes={"connection": db})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            if _stored_format(db):
                command.upgrade(config, "head")
            else:
                metadata.create_all(db)
                command.stamp(config, "head")

    def copy_to(self, path: Path) -> None:
        """A consistent copy, taken while others go on writing."""
        self._check_format()
        with self._transaction(None) as db:
            db.exec_driver_sql("VACUUM INTO ?", (str(path),))

    def replace_with(self, other: "Catalog") -> None:
        """In one step, so that a crash leaves the old catalog or the new."""
        with (
            closing(sqlite3.connect(other.path)) as new,
            closing(sqlite3.connect(self.path)) as old,
        ):
            new.backup(old)

    def erase_log(self) -> None:
        """Empty the write-ahead log, where deleted rows linger."""
        with self._transaction(None) as db:
            db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def _check_format(self) -> None:
        if self._checked:
            return
        if self.path.exists():
            with self._transaction("BEGIN") as db:
                self._checked = _stored_format(db) == _current_format()
        if not self._checked:
            raise Outage(f"The catalog {self.path} is not set up. Run `nightdesk up`.")

    @contextmanager
    def _transaction(self, begin: str | None) -> Iterator[Connection]:
        try:
            with self._engine.begin() as db:
                if begin:
                    db.exec_driver_sql(begin)
                yield db
        except OperationalError as error:
            raise Outage(f"The catalog {self.path} cannot be used: {error.orig}.") from error
        except DatabaseError as error:
            if type(error) is not DatabaseError:  # Its subclasses are faults in our own SQL.
                raise
            raise NightdeskError(
                f"The catalog {self.path} is damaged: {error.orig}. Restore a backup."
            ) from error


def _configure(connection: Any, _record: Any) -> None:
    connection.isolation_level = None
    for pragma in ("journal_mode=WAL", "secure_delete=ON", "cache_size=-65536"):
        connection.execute(f"PRAGMA {pragma}")


def _current_format() -> str:
    return max(file.name[:4] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def _stored_format(db: Connection) -> str | None:
    if not inspect(db).has_table("alembic_version"):
        return None
    stored = db.scalar(text("SELECT version_num FROM alembic_version"))
    if stored > _current_format():
        raise NightdeskError(
            f"The catalog has format {stored}, made by a newer Nightdesk; "
            f"this one reads up to {_current_format()}. Upgrade Nightdesk."
        )
    return stored
