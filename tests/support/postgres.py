"""A real PostgreSQL server of the tests' own."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.support.processes import free_port


def programs():
    on_path = shutil.which("initdb")
    found = [Path(on_path).resolve()] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    assert found, "PostgreSQL is not installed; script/test installs it"
    return found[-1].parent


@contextmanager
def full_disk(url):
    """Every write to the database's tables fails meanwhile, with the error of a full disk."""
    define = "CREATE OR REPLACE FUNCTION disk() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {} END $$"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(define.format("RETURN NULL;"))
        tables = "SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname IN ('public', 'dbos')"
        for (table,) in connection.execute(tables).fetchall():
            connection.execute(
                f"CREATE OR REPLACE TRIGGER disk BEFORE INSERT OR UPDATE OR DELETE ON {table} EXECUTE FUNCTION disk()"
            )
        connection.execute(define.format("RAISE disk_full;"))
        yield
        connection.execute(define.format("RETURN NULL;"))


class Postgres:
    def __enter__(self):
        self._folder, self._port = Path(tempfile.mkdtemp(prefix="reprobot-postgres-")), free_port()
        self._names = (f"test{number}" for number in itertools.count())
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run(
            "initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self._port} -k '' -h 127.0.0.1 -c fsync=off -c max_connections=200"
        self._run("pg_ctl", "start", "--wait", "--log", self._folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    @contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    def new_database(self):
        server, name = f"postgresql://postgres@127.0.0.1:{self._port}", next(self._names)
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)
