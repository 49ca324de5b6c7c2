"""Connections and transactions."""

import fcntl
import sqlite3
import threading
import zlib
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine, event, func, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError, SQLAlchemyError
from sqlalchemy.orm import Session as Session

from bot import clock
from bot.errors import InputError, ReprobotError
from bot.settings import Settings
from bot.store.columns import Table
from bot.store.tables import WriteRow

DatabaseError = SQLAlchemyError
DatabaseUnavailable = OperationalError  # down, locked or full: the same statement may work later

_BUSY_SECONDS = 8  # under the 10 that GitHub waits for an answer


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.home / "reprobot.sqlite"))
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (ArgumentError, ValueError):
        raise InputError(
            "REPROBOT_DATABASE_URL is not a URL like postgresql://user:password@host/name."
        ) from None
    if url.get_backend_name() in {"postgres", "postgresql"}:
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.database in {None, "", ":memory:"}:
        raise InputError("REPROBOT_DATABASE_URL must name a PostgreSQL database or a SQLite file.")
    return url


def prepare_sqlite_file(path: Path) -> None:
    # Changing the journal mode does not wait for another process as other statements do.
    with FileLock(f"{path}.lock"):
        path.touch(mode=0o600)
        connection = sqlite3.connect(path, timeout=_BUSY_SECONDS)
        connection.execute("PRAGMA journal_mode=WAL")
        connection.close()


@contextmanager
def using_sqlite_file(path: Path, *, alone: bool = False) -> Iterator[None]:
    """Counts this process among the database's users. `alone` raises `BlockingIOError` if there is another.

    The lock is beside the file, since a process goes on writing to a database that was moved or deleted.
    """
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with Path(f"{path}.users").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH)
        yield


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `_begin_sqlite` starts transactions
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA foreign_keys=ON")


def _begin_sqlite(connection: Connection) -> None:
    # A transaction that reads and then writes fails at once if another wrote in between.
    connection.exec_driver_sql(
        "BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN"
    )


class Database:
    def __init__(self, url: URL) -> None:
        self.url = url
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self._one_writer: AbstractContextManager[object] = nullcontext()
        self._held = ExitStack()
        if self.is_sqlite:
            path = Path(str(url.database))
            self._held.enter_context(using_sqlite_file(path))
            prepare_sqlite_file(path)
            self._one_writer = threading.RLock()  # SQLite's own waiting polls, and so wastes time
        self.engine = create_engine(
            url,
            connect_args={"timeout": _BUSY_SECONDS} if self.is_sqlite else {"connect_timeout": 5},
            pool_pre_ping=not self.is_sqlite,
            max_overflow=20,
            pool_timeout=_BUSY_SECONDS,
            hide_parameters=True,
        )
        if self.is_sqlite:
            event.listen(self.engine, "connect", _configure_sqlite)
            event.listen(self.engine, "begin", _begin_sqlite)
        self._writing_engine = self.engine.execution_options(writes=True)

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with Session(self.engine, expire_on_commit=False) as session:
            yield session

    @contextmanager
    def writing(self, lock: str | None = None) -> Iterator[Session]:
        """One transaction. Those that name the same lock run one at a time, across processes."""
        with (
            self._one_writer,
            Session(self._writing_engine, expire_on_commit=False) as session,
            session.begin(),
        ):
            take_lock(session, lock)
            yield session

    def check_writable(self) -> None:
        """Raises `DatabaseError` unless a commit reaches the disk."""
        with self.writing() as session:
            session.add(row := WriteRow(account="", at=clock.now()))
            session.flush()
            session.delete(row)

    def migrate(self, revision: str = "head") -> None:
        config = Config()
        config.set_main_option("script_location", "bot.store:migrations")
        with self.writing(lock="migrate") as session:
            config.attributes["connection"] = session.connection()
            try:
                command.upgrade(config, revision)
            except CommandError as error:
                raise ReprobotError(f"A newer Reprobot wrote this database ({error}). Upgrade.") from None

    def close(self) -> None:
        self.engine.dispose()
        self._held.close()


class OneTransaction(Database):
    """A database whose every transaction is part of one that is already open, and so costs no commit.

    It is for one thread, and for work that waits on nothing else: on SQLite all other writers wait for it.
    """

    def __init__(self, database: Database, session: Session) -> None:
        vars(self).update(vars(database))
        self._session = session

    @contextmanager
    def reading(self) -> Iterator[Session]:
        yield self._session

    @contextmanager
    def writing(self, lock: str | None = None) -> Iterator[Session]:
        take_lock(self._session, lock)
        yield self._session


def take_lock(session: Session, name: str | None) -> None:
    """Holds it until the transaction ends. On SQLite, one that writes is alone anyway."""
    if name and session.get_bind().dialect.name != "sqlite":
        session.execute(select(func.pg_advisory_xact_lock(zlib.crc32(name.encode()))))


def insert_into(session: Session, table: type[Table]) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that can say what to do on a conflict."""
    return (sqlite if session.get_bind().dialect.name == "sqlite" else postgresql).insert(table)  # type: ignore[no-any-return]


def upsert(session: Session, table: type[Table], key: Mapping[str, object], **values: object) -> None:
    """Sets `values` in the row with that key, which is made if there is none."""
    statement = insert_into(session, table).values(**key, **values)
    session.execute(statement.on_conflict_do_update(index_elements=list(key), set_=values))


def open_database(settings: Settings) -> Database:
    url = database_url(settings)
    try:
        database = Database(url)
        database.migrate()
    except (DBAPIError, sqlite3.Error, OSError) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        raise ReprobotError(f"Cannot open the database {url}: {cause}") from None
    return database
