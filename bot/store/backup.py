"""Copies of a SQLite database. PostgreSQL has pg_dump."""

import sqlite3
from contextlib import closing
from pathlib import Path

from bot.errors import InputError
from bot.settings import Settings
from bot.store.database import database_url, using_sqlite_file


def back_up(settings: Settings, file: Path) -> None:
    """Consistent even while the service runs."""
    _copy(_sqlite_file(settings, "pg_dump --format=custom"), file)


def restore(settings: Settings, file: Path) -> Path:
    target = _sqlite_file(settings, "pg_restore --no-owner")
    try:
        with using_sqlite_file(target, alone=True):
            _copy(file, target)
    except BlockingIOError:
        raise InputError(
            f"A running Reprobot is using {target}. Stop it first: it would go on writing to the old file."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot write beside {target}: {error.strerror}.") from None
    return target


def _sqlite_file(settings: Settings, instead: str) -> Path:
    url = database_url(settings)
    if url.get_backend_name() != "sqlite":
        raise InputError(f"The database is PostgreSQL, so use `{instead}`.")
    return Path(str(url.database))


def _copy(source: Path, target: Path) -> None:
    if not source.is_file():
        raise InputError(f"There is no database at {source}.")
    # A write-ahead log left by the old database would be replayed into the new one.
    for taken in (target, Path(f"{target}-wal")):
        if taken.exists():
            raise InputError(f"{taken} exists, and nothing is overwritten. Move it away first.")
    partial = Path(f"{target}.partial")
    try:
        partial.unlink(missing_ok=True)
        partial.touch(mode=0o600)
        with closing(sqlite3.connect(source)) as database:
            database.execute("SELECT version_num FROM alembic_version, repositories LIMIT 1").fetchall()
            database.execute("VACUUM INTO ?", [str(partial)])
        partial.rename(target)
    except (OSError, sqlite3.Error) as error:
        partial.unlink(missing_ok=True)
        raise InputError(f"Cannot copy {source} to {target} as a Reprobot database: {error}") from None
