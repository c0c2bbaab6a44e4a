"""Sessions on SQLite or PostgreSQL, and migrations."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import structlog
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, create_engine, event, make_url, text
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.orm import Session

from hearthwatch_core.errors import HearthwatchError

log = structlog.get_logger()

OUTBOX_TOUCHED = "outbox"
"""Set in `session.info` by whoever queues a delivery."""
_RESERVE_BYTES = 16 * 2**20
_MIGRATION_LOCK = 0x68656172


class Database:
    def __init__(self, url: str | URL) -> None:
        address = make_url(url)
        self.is_sqlite = address.get_backend_name() == "sqlite"
        if address.drivername in ("postgres", "postgresql"):
            address = address.set(drivername="postgresql+psycopg")
        self.engine = create_engine(
            address, hide_parameters=True, pool_pre_ping=not self.is_sqlite, max_overflow=60
        )
        self.on_outbox: list[Callable[[], None]] = []
        """Called after a commit that queued deliveries, so that a notifier need not poll."""
        # SQLite has one writer. Its own wait sleeps in long steps; a lock hands over at once.
        self._writer: AbstractContextManager[Any] = (
            threading.Lock() if self.is_sqlite else nullcontext()
        )
        if self.is_sqlite:
            self._reserve = Path(f"{address.database}-reserve")
            event.listen(self.engine, "connect", _configure_sqlite)
            event.listen(self.engine, "handle_error", self._release_reserve)

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with Session(self.engine) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """One transaction. Rows that are read in order to be changed still need `FOR UPDATE`."""
        with self._writer, Session(self.engine, expire_on_commit=False) as session, session.begin():
            if self.is_sqlite:
                session.execute(text("BEGIN IMMEDIATE"))
            yield session
        if session.info.get(OUTBOX_TOUCHED):
            for wake in self.on_outbox:
                wake()

    def migrate(self) -> None:
        with self.writing() as session:
            if not self.is_sqlite:
                session.execute(text("SELECT pg_advisory_xact_lock(:id)"), {"id": _MIGRATION_LOCK})
            config = Config(attributes={"connection": session.connection()})
            config.set_main_option("script_location", "hearthwatch_core:migrations")
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise HearthwatchError(f"the database is from a newer release: {error}") from error

    def keep_reserve(self) -> None:
        """Holds disk space back, to be given up when an alert could not otherwise be written."""
        if self.is_sqlite and not self._reserve.exists():
            with suppress(OSError):
                self._reserve.write_bytes(b"\xff" * _RESERVE_BYTES)

    def _release_reserve(self, context: ExceptionContext) -> None:
        code = getattr(context.original_exception, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR) and self._reserve.exists():
            self._reserve.unlink(missing_ok=True)
            log.error("the disk is full: using the reserve to keep alerts going")


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `writing` begins transactions itself.
    for pragma in ("busy_timeout=10000", "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
