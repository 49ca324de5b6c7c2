"""The listings of release 0.1.0 serve as they are, and a worker makes them anew."""

import subprocess
import tarfile
from pathlib import Path

from sqlalchemy import select

from bot.jobs.context import open_context
from bot.jobs.service.worker import Worker
from bot.settings import Settings
from bot.store.dashboard import listings, search
from bot.store.dashboard.listing_tables import ListingRow
from bot.store.dashboard.terms import Match, tag, words_sought
from bot.web.app import create_app
from tests.dashboard.site import Visitor
from tests.support.postgres import programs
from tests.support.processes import API_TOKEN, SECRET

RELEASE = Path(__file__).parents[1] / "releases/0.1.0"


def test_released_listings_are_rebuilt(database_url, tmp_path, monkeypatch):
    if database_url.startswith("sqlite"):
        with tarfile.open(RELEASE / "sqlite.tar.xz") as archive:
            archive.extractall(tmp_path, filter="data")
    else:
        restore = [programs() / "pg_restore", "--no-owner", "-d", database_url, RELEASE / "postgresql.dump"]
        subprocess.run(restore, check=True)
    context = open_context(Settings(database_url=database_url, api_token=API_TOKEN))
    operator = Visitor(create_app(context, SECRET), headers={"Authorization": f"Bearer {API_TOKEN}"})

    def state():
        assert {operator.get(path).status_code for path in ("/", "/export.csv", "/crashes", "/trends")} == {
            200
        }
        with context.database.reading() as session:
            newly_found = Match([tag("result", "reproduced")], words_sought("apply_momentum"))
            return search.count(session, newly_found), set(session.scalars(select(ListingRow.format)))

    before = operator.listed()
    assert state() == (0, {0})
    monkeypatch.setattr(listings, "_REBUILD_BATCH", 1)
    Worker(context, ["issues"])._periodic["rebuild-listings"][1]()
    assert state() == (1, {listings.FORMAT})
    assert operator.listed() == before != []
    context.database.close()
