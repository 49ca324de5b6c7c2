import gc
import os
import shutil
from datetime import timedelta
from functools import partial

import pytest
from hypothesis import settings
from sqlalchemy import create_engine

from bot import clock
from bot.settings import Settings
from bot.store import database
from tests.support import samples
from tests.support.github import FakeGitHub
from tests.support.postgres import Postgres

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A developer's own credentials and database must never reach a test. The runtime cache is meant to be shared.
for name in list(os.environ):
    if name.startswith("REPROBOT_") and not name.startswith(("REPROBOT_CACHE", "REPROBOT_INDEX_URL")):
        del os.environ[name]


def pytest_collection_finish():
    """Spares the collector the million objects that the imports left, which it would walk again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


class CompiledStatements(dict):
    """Serves every database of a kind, where SQLAlchemy would compile each statement anew for each test."""

    def get(self, key, default=None):
        return super().get((key[0].name, *key[1:]), default)

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


database.create_engine = partial(create_engine, execution_options={"compiled_cache": CompiledStatements()})


@pytest.fixture(autouse=True)
def _own_home(tmp_path_factory, monkeypatch):
    monkeypatch.setitem(Settings.model_config, "env_file", None)
    monkeypatch.setenv("REPROBOT_HOME", str(tmp_path_factory.getbasetemp() / "home"))


@pytest.fixture
def advance(monkeypatch):
    """Moves the clock forward by so many seconds."""

    def advance(seconds):
        earlier = clock.now
        monkeypatch.setattr(clock, "now", lambda: earlier() + timedelta(seconds=seconds))

    return advance


@pytest.fixture
def github():
    with FakeGitHub(checked=True) as fake:
        yield fake


@pytest.fixture
def repo(github):
    return samples.add_repo(github)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/test.sqlite"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    """A home with an empty database, which is far quicker to copy than to make."""
    home = tmp_path_factory.mktemp("migrated")
    database.open_database(Settings(home=home, _env_file=None)).close()
    return home


@pytest.fixture
def make_bot(github, tmp_path, migrated_home):
    from tests.support.inline import InlineBot

    made = []

    def make_bot(**settings):
        if not (tmp_path / "home").exists():
            shutil.copytree(migrated_home, tmp_path / "home")
        made.append(InlineBot(github, tmp_path / "home", **settings))
        return made[-1]

    yield make_bot
    for bot in made:
        bot.database.close()


@pytest.fixture
def bot(github, make_bot):
    return make_bot(**github.app_settings())
