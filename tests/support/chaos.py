"""Sends deliveries, with repeats and out of order, while processes are killed and GitHub fails.

`python -m tests.support.chaos` runs the long form; `-h` lists its options.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import httpx
from sqlalchemy import select

from bot.settings import Settings
from bot.store.database import open_database
from bot.store.tables import DeliveryRow
from tests.support import samples
from tests.support.github import FakeGitHub, Fault
from tests.support.postgres import Postgres
from tests.support.processes import Process, Service, wait_for

_SETTINGS = {
    "retry_seconds": 0.05,
    "github_timeout": 2,
    "worker_timeout": 6,
    "writes_per_minute": 100_000,
    "writes_per_hour": 100_000,
}


def _random_faults(github, chance, counts):
    def choose(request):
        if chance.random() > 0.04:
            return None
        kind = chance.choices(
            ["502", "502 after a write", "timeout", "rate limit", "expiry"], [8, 8, 2, 1, 1]
        )[0]
        counts[kind] += 1
        if kind == "expiry":
            return github.tokens.clear()
        if kind == "rate limit":
            return Fault("", 403, "You have exceeded a secondary rate limit", {"Retry-After": 1})
        return Fault("", after_write=kind != "502", hang=2.5 if kind == "timeout" else 0)

    return choose


def _deliveries(github, chance, count):
    repos = [samples.add_repo(github, f"acme/repo{number}") for number in range(3)]
    issues = []
    while len(github.outbox) < count * 0.8:
        issues.append(
            issue := chance.choice(repos).open_issue(*samples.install_report(), by=f"user{len(issues) % 7}")
        )
        issue.edit(title=f"Cannot import ({issue.number})")
        issue.comment("/help", "ana")
    unique = github.take_outbox()
    deliveries = unique + chance.choices(unique, k=count - len(unique))
    chance.shuffle(deliveries)
    return issues, deliveries


def _send(service, delivery):
    """As GitHub would be asked to, if it had not been acknowledged."""

    def acknowledged():
        try:
            return service.post(delivery).status_code == 202
        except httpx.TransportError:
            return False

    wait_for(acknowledged, 120, lambda: service.log[-3000:])


def run_chaos(home, database_url, *, count, workers, kills, seed):
    """Asserts that nothing was lost or doubled, and returns what it took."""
    chance, faults = random.Random(seed), Counter()
    with FakeGitHub() as github, ExitStack() as stack:
        issues, deliveries = _deliveries(github, chance, count)
        github.random_fault = _random_faults(github, random.Random(seed), faults)
        settings = {"database_url": database_url, **github.app_settings(), **_SETTINGS}
        service = Service(home / "web", "--queue", "none" if workers else "issues", **settings)
        processes = [
            Process(home / f"{number}", "worker", "--queue", "issues", **settings)
            for number in range(workers)
        ]
        for process in (service, *processes):
            process.spawn()
            stack.callback(process.kill)
        for process in (service, *processes):
            process.wait_until_up()

        kill_at = {count * (number + 1) // (kills + 1) for number in range(kills)}
        for sent, delivery in enumerate(deliveries):
            _send(service, delivery)
            if sent in kill_at:
                written = len(github.writes)
                deadline = time.monotonic() + 10
                while len(github.writes) == written and time.monotonic() < deadline:
                    time.sleep(0.002)  # the worst moment: GitHub has the write, and we have no answer yet
                victim = chance.choice([service, *processes])
                victim.kill()
                if victim is not service:  # a new worker, so that the others must take the jobs over
                    (victim.home / "workers" / "0.id").unlink(missing_ok=True)
                victim.spawn()

        database = open_database(Settings(database_url=database_url, _env_file=None))
        stack.callback(database.close)

        def unfinished():
            with database.reading() as session:
                rows = session.scalars(select(DeliveryRow).where(DeliveryRow.state != "done"))
                return [(row.id, row.state, row.error) for row in rows]

        wait_for(
            lambda: not unfinished(), 120 + count / 2, lambda: f"{unfinished()[:20]}\n{service.log[-3000:]}"
        )
        with database.reading() as session:
            assert set(session.scalars(select(DeliveryRow.guid))) >= {
                delivery.guid for delivery in deliveries
            }
        for issue in issues:
            markers = sorted(comment.split()[1].split(":")[1] for comment in issue.bot_comments)
            assert (markers, len(issue.assignees), "TF 2.17" in issue.labels) == (
                ["main", "reply"],
                1,
                True,
            ), issue.path
        assert faults
        return {
            "deliveries": len(deliveries),
            "issues": len(issues),
            "kills": len(kill_at),
            "faults": dict(faults),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deliveries", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    how = {"count": options.deliveries, "kills": 12, "seed": options.seed}
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:
        home = Path(folder)
        print(
            "SQLite:", run_chaos(home / "one", f"sqlite:///{home}/chaos.sqlite", workers=0, **how), flush=True
        )
        print(
            "PostgreSQL, three workers:", run_chaos(home / "many", postgres.new_database(), workers=3, **how)
        )


if __name__ == "__main__":
    main()
