import pytest

from bot.settings import Settings
from bot.store.database import open_database


@pytest.fixture
def database(database_url):
    database = open_database(Settings(database_url=database_url))
    yield database
    database.close()


@pytest.fixture
def session(database):
    with database.writing() as session:
        yield session
