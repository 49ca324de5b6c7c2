"""Sends deliveries, with repeats and out of order, while all that Reprobot depends on fails in turn.

`python -m tests.support.chaos` runs the long form; `-h` lists its options.
"""

import argparse
import random
import re
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
from sqlalchemy import select

from bot.settings import Settings
from bot.store.database import open_database
from bot.store.tables import DeliveryRow, IssueRow, RunRow
from tests.repro import toy
from tests.repro.toy_index import ToyIndex
from tests.support import postgres, samples
from tests.support.github import FakeGitHub, Fault
from tests.support.github_state import APP_LOGIN, Delivery
from tests.support.processes import Process, Service, running, wait_for
from tests.sweep.backlogs import TOY_CONFIG, toy_crash

_SETTINGS = {
    "retry_seconds": 0.05,
    "github_timeout": 2,
    "worker_timeout": 6,
    "catch_up_seconds": 5,
    "runs_at_once": 1,
    "writes_per_minute": 100_000,
    "writes_per_hour": 100_000,
}
_PATIENCE = 240  # seconds, which only a fault or a very busy machine uses up
_WEIGHTS = {
    "502": 8,
    "502 after a write": 8,
    "timeout": 2,
    "rate limit": 1,
    "expiry": 1,
    "404": 4,
    "late": 16,
}
# Of a file or an assignee, a 404 is the usual answer.
_SURELY_THERE = re.compile(r"/issues/\d+|/access_tokens$|^/repos/[^/]+/[^/]+$")
_ISSUES_FOR_A_SCRIPT = 10


class _Faults:
    """Fails one request to GitHub in 20. The first comment is always late."""

    def __init__(self, github, chance):
        self._github, self._chance = github, chance
        self.counts, self.late = Counter(), []

    def __call__(self, request):
        is_write = request.method != "GET" and "/issues/" in request.path
        has_late_comment = any(one.path.endswith("/comments") for one in self.late)
        if is_write and request.path.endswith("/comments") and not has_late_comment:
            kind = "late"
        elif self._chance.random() < 0.05:
            (kind,) = self._chance.choices(list(_WEIGHTS), _WEIGHTS.values())
        else:
            return None
        if not {"late": is_write, "404": _SURELY_THERE.search(request.path)}.get(kind, True):
            return None
        self.counts[kind] += 1
        match kind:
            case "expiry":
                return self._github.tokens.clear()
            case "rate limit":
                return Fault("", 403, "You have exceeded a secondary rate limit", {"Retry-After": 1})
            case "404":
                return Fault("", 404, "Not Found")
            case "late":
                self.late.append(request)
                return Fault("", 504)
        return Fault("", after_write=kind != "502", hang=2.5 if kind == "timeout" else 0)

    def end(self):
        """Carries out the late writes, each long after it was sent again."""
        self._github.random_fault = lambda request: None
        for request in self.late:
            self._github.tokens[request.headers["Authorization"].split()[1]] = APP_LOGIN
            self._github.answer(request)


class _Chaos:
    """One deployment. With no `workers`, the web service does all the jobs."""

    def __init__(self, stack, home, database_url, workers, seed):
        self.chance, self.url = random.Random(seed), database_url
        self.github = stack.enter_context(FakeGitHub())
        self.github.random_fault = self.faults = _Faults(self.github, random.Random(seed))
        self.repos = [samples.add_repo(self.github, f"acme/repo{number}") for number in range(2)]
        self.toy_repo = samples.add_repo(self.github, "acme/toy", config=TOY_CONFIG)
        self.issues, self.acknowledged, self.ever_said = [], set(), []

        home.mkdir(exist_ok=True)
        toy.write_profile(home)
        self.index = stack.enter_context(ToyIndex(home / "index"))
        self.index.publish("toy", "1.4.0", toy.COMMON + toy.CRASHES)
        self.index.publish("toy", "1.5.0", toy.COMMON + toy.REFUSES)
        self.index.down = True
        self._lead = home / "lead"
        self.set_clock(0)

        self.database = open_database(Settings(database_url=database_url, _env_file=None))
        stack.callback(self.database.close)
        settings = _SETTINGS | self.github.app_settings()
        settings |= {"database_url": database_url, "index_url": self.index.url, "runtimes": home}
        settings |= {"cache": home / "cache", "forked": True, "lead": self._lead}
        queues = ("--queue", "issues", "--queue", "cpu")
        self.service = Service(home / "web", *(("--queue", "none") if workers else queues), **settings)
        self.workers = [Process(home / str(one), "worker", *queues, **settings) for one in range(workers)]
        self.processes = [self.service, *self.workers]
        stack.enter_context(running(*self.processes))

    def wait_until_up(self):
        for process in self.processes:
            process.wait_until_up()

    def set_clock(self, lead):
        self._lead.with_suffix(".new").write_text(str(lead))
        self._lead.with_suffix(".new").rename(self._lead)

    def rows(self, *columns, where=True):
        with self.database.reading() as session:
            return session.execute(select(*columns).where(where)).all()

    def wait_for(self, condition):
        def explain():
            return f"{self.unfinished()[:20]}\n{self.wrong()[:20]}"

        wait_for(condition, _PATIENCE + len(self.issues), explain)

    def deliveries(self, count):
        """A script's report comes first, so that its run meets the index's outage."""
        while len(self.github.outbox) < count * 0.8:
            if len(self.issues) % _ISSUES_FOR_A_SCRIPT:
                repo, report = self.chance.choice(self.repos), samples.install_report()
            else:
                repo, report = self.toy_repo, toy_crash(f"toy.reshape(-{len(self.issues) + 1})")
            self.issues.append(issue := repo.open_issue(*report, by=f"user{len(self.issues) % 7}"))
            issue.edit(title=f"{issue.title} ({issue.number})")
            issue.comment("/help", "ana")
        first, *rest = self.github.take_outbox()
        rest += self.chance.choices(rest, k=count - len(rest) - 1)
        return [first, *self.chance.sample(rest, len(rest))]

    def send(self, delivery):
        """Again and again, as GitHub would be asked to."""

        def acknowledged():
            with suppress(httpx.TransportError):
                return self.service.post(delivery).status_code == 202

        self.wait_for(acknowledged)
        self.acknowledged.add(delivery.guid)

    def send_echoes(self):
        echoes = self.github.take_outbox()
        for echo in echoes:
            self.ever_said.append(echo.payload.get("comment", {}).get("body", ""))
            self.send(echo)
        return echoes

    def kill(self):
        written, deadline = len(self.github.writes), time.monotonic() + 3
        while len(self.github.writes) == written and time.monotonic() < deadline:
            time.sleep(0.002)  # the worst moment: GitHub has the write, and we have no answer yet
        victim = self.chance.choice(self.processes)
        victim.kill()
        if victim is not self.service:  # a new worker, so that the others must take the jobs over
            (victim.home / "workers" / "0.id").unlink(missing_ok=True)
        victim.spawn()

    def fill_disk(self):
        self.wait_until_up()
        with self.service.full_disk() if self.database.is_sqlite else postgres.full_disk(self.url):
            assert self.service.post(Delivery("ping", {})).status_code == 503
            time.sleep(2)

    def jump_clock(self):
        """Eight hours ahead and back. An issue is opened meanwhile, and its delivery is lost."""
        self.wait_until_up()
        self.set_clock(8 * 3600)
        with self.github.lock:
            self.issues.append(self.toy_repo.open_issue(*toy_crash("toy.reshape(-999)")))
            self.github.outbox.pop()
        time.sleep(3)
        self.set_clock(0)

    def end_index_outage(self):
        self.wait_for(lambda: any("503" in (error or "") for (error,) in self.rows(RunRow.error)))
        self.index.down = False

    def deny_issues(self):
        self.github.fail(r"GET .*/issues/\d+$", status=404, message="Not Found", times=6)
        self.faults.counts["404"] += 6

    def unfinished(self):
        return [
            row
            for table in (DeliveryRow, RunRow)
            for row in self.rows(table.id, table.state, table.error, where=table.state != "done")
        ]

    def wrong(self):
        """The issues that are not as they should be in the end."""
        found = []
        for issue in self.issues:
            comments = {comment.split()[1].split(":")[1]: comment for comment in issue.bot_comments}
            is_judged = (
                "Fixed" in comments.get("main", "")
                if issue.repo is self.toy_repo
                else "TF 2.17" in issue.labels
            )
            keys = ["main", "reply"] if any(one["body"] == "/help" for one in issue.comments) else ["main"]
            if (sorted(comments), len(issue.bot_comments), len(issue.assignees), is_judged) != (
                keys,
                len(keys),
                1,
                True,
            ):
                found.append(
                    (issue.path, issue.labels, issue.assignees, [one[:200] for one in issue.bot_comments])
                )
        return found

    def settle(self):
        self.wait_for(
            lambda: not (self.send_echoes() or self.unfinished() or self.wrong() or self.github.outbox)
        )


def run_chaos(home, database_url, *, count, workers, kills, seed):
    """Asserts that nothing was lost, doubled or left stuck, and returns what it took."""
    with ExitStack() as stack:
        chaos = _Chaos(stack, home, database_url, workers, seed)
        deliveries = chaos.deliveries(count)
        events = [chaos.kill] * kills
        events.insert(kills // 2, chaos.fill_disk)
        events = [chaos.end_index_outage, chaos.deny_issues, chaos.jump_clock, *events]
        at = {count * place // (len(events) + 1): event for place, event in enumerate(events, 1)}
        for sent, delivery in enumerate(deliveries):
            chaos.send(delivery)
            if sent in at:
                chaos.send_echoes()
                at.pop(sent)()
        chaos.settle()
        chaos.faults.end()
        assert chaos.wrong()  # a comment is there twice now
        chaos.settle()

        assert {guid for (guid,) in chaos.rows(DeliveryRow.guid)} >= chaos.acknowledged
        # An issue that was forgotten leaves its deliveries without one.
        issue_ids = {issue_id for (issue_id,) in chaos.rows(IssueRow.id)}
        orphans = (DeliveryRow.event == "issues") & DeliveryRow.issue_id.is_(None)
        assert (len(issue_ids), chaos.rows(DeliveryRow.guid, where=orphans)) == (len(chaos.issues), [])
        scripts = sum(issue.repo is chaos.toy_repo for issue in chaos.issues)
        assert len(chaos.rows(RunRow.id, where=RunRow.published)) == scripts
        assert not [body for body in chaos.ever_said if "Could not run" in body]
        return {
            "deliveries": len(deliveries),
            "echoes": len(chaos.ever_said),
            "issues": len(chaos.issues),
            "scripts": scripts,
            "kills": kills,
            "faults": dict(chaos.faults.counts),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deliveries", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    how = {"count": options.deliveries, "kills": 12, "seed": options.seed}
    with tempfile.TemporaryDirectory() as folder, postgres.Postgres() as server:
        home = Path(folder)
        print(
            "SQLite:", run_chaos(home / "one", f"sqlite:///{home}/chaos.sqlite", workers=0, **how), flush=True
        )
        print("PostgreSQL, three workers:", run_chaos(home / "many", server.new_database(), workers=3, **how))


if __name__ == "__main__":
    main()
