"""Times the dashboard's pages at 1,000 issues and at 100,000: `python -m benchmarks.dashboard`.

The pages are asked for through the whole application, by a signed-in maintainer who may see only a part.
"""

import itertools
import random
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from types import SimpleNamespace

from fastapi.testclient import TestClient
from sqlalchemy import insert, select, text

from bot import clock
from bot.jobs.context import open_context
from bot.reports.model import Environment
from bot.settings import Settings
from bot.store import sign_ins
from bot.store.dashboard import listings
from bot.store.dashboard.listing_tables import ChoiceRow, ListingRow
from bot.store.tables import ActionRow, IssueRow, RepositoryRow, RunRow
from bot.triage.plan import Plan
from bot.web.app import create_app
from tests.store.rows import issue_columns
from tests.support import samples
from tests.support.postgres import Postgres

SIZES = (1000, 100_000)
MOST_TIMES = 3
ROUNDS = 21
ROLES = {1: "write", 2: "triage", 3: "read"}
WORDS = [f"word{rank}" for rank in range(1, 20_000)]
HOW_COMMON = list(itertools.accumulate(1 / rank for rank in range(1, 20_000)))  # Zipf's law
PAGES = {
    "inbox": "/",
    "inbox, a deep page": "/?sort=oldest&state=any&after={middle}",
    "inbox, last updated": "/?sort=updated",
    "inbox, closed": "/?state=closed",
    "view: awaiting the reporter": "/?view=reporter",
    "view: unassigned": "/?view=unassigned",
    "filters: owner and symptom": "/?owner=owner3&symptom=segfault",
    "filter: an old version": "/?version=2.4&state=any",
    "search: a word in every report": "/?q=python",
    "search: two common words": "/?q=word2+word9",
    "search: a word in one of 50": "/?q=word240",
    "search: a rare word": "/?q=word15000&state=any",
    "an issue": "/issues/acme/r1/{crash}",
}


def rows_of(number, size, chance):
    """One issue's rows. Old issues name old versions, and most of them are closed."""
    age, name = 1 - number / size, chance.choices(["reproduced", "fixed", None], [1, 1, 6])[0]
    verdict = name and samples.verdict(name, f"Kernel{int(chance.paretovariate(0.4))}Op::Compute")
    at, version = clock.ago(age * 5 * 365 * 86_400), f"2.{22 - int(age * 20)}.0"
    words = chance.choices(WORDS, cum_weights=HOW_COMMON, k=50)
    plan = Plan(
        fields={},
        environment=Environment(version, cuda=chance.choice([None, "11.8", "12.3"])),
        symptoms=("segfault",) if verdict else (),
        routes=(f"route{chance.randrange(12)}",),
        script=verdict and samples.ABORTING_SCRIPT,
        security=chance.random() < 0.01,
        awaiting_reporter=not verdict and chance.random() < 0.1,
    )
    issue = issue_columns(
        number,
        id=number,
        plan_pending=False,
        repository_id=chance.choices([*ROLES], [6, 3, 1])[0],
        title=" ".join(words[:8]),
        body=samples.form(" ".join(words[8:]), plan.script or "", version=version),
        open=chance.random() > age * 0.6 + 0.3,
        assignees=[f"owner{chance.randrange(20)}"] * (chance.random() < 0.8),
        created_at=at,
        updated_at=min(at + timedelta(days=chance.expovariate(0.02)), clock.now()),
        plan=plan.to_json(),
        runtime="tensorflow",
        security=plan.security,
        verdict=name,
        verdict_key=name and "auto:1",
        signature=verdict and verdict.newest_failure.signature,
    )
    yield IssueRow, issue
    yield ListingRow, listings.listing_of(SimpleNamespace(**issue), plan, verdict, [])
    yield (
        ActionRow,
        {"issue_id": number, "kind": "add-label", "value": "bug", "rule": "labels", "reason": "a bug"},
    )
    if verdict:
        run = {"key": "auto:1", "kind": "repro", "device": "cpu", "asker": "", "state": "done", "work": {}}
        found = {"request": {"key": "auto:1"}, "verdict": verdict.model_dump(mode="json")}
        yield RunRow, run | found | {"issue_id": number, "repository_id": issue["repository_id"]}


@contextmanager
def indexing_at_the_end(database):
    """Building the search indexes in one go takes a fraction of the time."""
    kind, definitions = (
        ("TRIGGER", "SELECT name, sql FROM sqlite_master WHERE name LIKE 'search_by_%_insert'")
        if database.is_sqlite
        else (
            "INDEX",
            "SELECT indexname, indexdef FROM pg_indexes WHERE indexname IN ('search_tags', 'search_words')",
        )
    )
    with database.writing() as session:
        dropped = session.execute(text(definitions)).all()
        for name, _ in dropped:
            session.execute(text(f"DROP {kind} {name}"))
    yield
    with database.writing() as session:
        for name, definition in dropped:
            session.execute(text(definition))
            if database.is_sqlite:
                index = name.removesuffix("_insert")
                session.execute(text(f"INSERT INTO {index} ({index}) VALUES ('rebuild')"))


def fill(databases, size):
    """The last 1,000 go into live indexes, which leaves those in pieces, as they are in service."""
    chance, choices = random.Random(size), set()

    def store(table, rows):
        for database in databases:
            with database.writing() as session:
                session.connection().execute(insert(table), rows)

    def store_issues(first):
        rows = [row for number in range(first, first + 1000) for row in rows_of(number, size, chance)]
        for table in (IssueRow, ListingRow, ActionRow, RunRow):
            store(table, [row for kind, row in rows if kind is table])
        for row in (row for kind, row in rows if kind is ListingRow):
            for name, values in row["card"]["filters"].items():
                choices.update((row["repository_id"], row["security"], name, value) for value in values)

    store(RepositoryRow, [{"id": one, "github_id": one, "full_name": f"acme/r{one}"} for one in ROLES])
    *early, last = range(1, size, 1000)
    with ExitStack() as stack:
        for database in databases:
            stack.enter_context(indexing_at_the_end(database))
        for first in early:
            store_issues(first)
    store_issues(last)
    store(ChoiceRow, [dict(zip(ChoiceRow.__table__.c.keys(), choice, strict=True)) for choice in choices])
    for database in databases:
        if not database.is_sqlite:  # as autovacuum would have by now
            with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
                connection.execute(text("VACUUM ANALYZE"))


def visit(context, size):
    """A signed-in client, and each page's address in this database."""
    with context.database.writing() as session:
        secret = sign_ins.begin(session, "owner3")
        for repository_id, role in ROLES.items():
            sign_ins.note_role(session, "owner3", repository_id, {"role": role, "confirmed_at": clock.now()})
        commonest = select(IssueRow.number).filter_by(repository_id=1, signature="Kernel1Op::Compute")
        crash = session.scalar(commonest.order_by(IssueRow.number.desc()).limit(1))
        middle = session.get_one(ListingRow, size // 2).by_created
    client = TestClient(create_app(context, "secret"), cookies={"reprobot_session": secret})
    return client, {name: path.format(crash=crash, middle=middle) for name, path in PAGES.items()}


def milliseconds(client, path):
    started = time.perf_counter()
    page = client.get(path, follow_redirects=False)
    taken = 1000 * (time.perf_counter() - started)
    assert page.status_code == 200, path
    return taken, page.text.count("data-row")


def main():
    with Postgres() as server, ExitStack() as stack:
        contexts = {"SQLite": [], "PostgreSQL": []}
        for size in SIZES:
            home = stack.enter_context(tempfile.TemporaryDirectory())
            for name, url in zip(contexts, (None, server.new_database()), strict=True):
                contexts[name].append(open_context(Settings(home=home, database_url=url, _env_file=None)))
                stack.callback(contexts[name][-1].database.close)
            fill([sized[-1].database for sized in contexts.values()], size)
        return max(compare(name, list(map(visit, sized, SIZES))) for name, sized in contexts.items())


def compare(database, visits):
    print(f"{f'{database}, median of {ROUNDS}':32}" + "".join(f"{size:>19,}" for size in SIZES) + "   ratio")
    worst = 0
    for name in PAGES:
        # In turns, so that a busy machine slows both alike.
        rounds = [[milliseconds(client, paths[name]) for client, paths in visits] for _ in range(ROUNDS)]
        medians = [statistics.median(taken for taken, _ in column) for column in zip(*rounds, strict=True)]
        cells = (
            f"{median:7.1f} ms, {rows:2} rows" for median, (_, rows) in zip(medians, rounds[0], strict=True)
        )
        print(f"{name:32}{''.join(cells)}{medians[1] / medians[0]:8.2f}")
        worst = max(worst, medians[1] / medians[0])
    print(f"The worst ratio is {worst:.2f}, and the target is {MOST_TIMES}.")
    return worst > MOST_TIMES


if __name__ == "__main__":
    sys.exit(main())
