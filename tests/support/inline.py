"""The service's own jobs, run one at a time in the test's thread, on a real database."""

import json
from dataclasses import replace

from sqlalchemy import select

from bot.jobs.context import open_context
from bot.jobs.issue import orders
from bot.jobs.issue.intake import sort_new_deliveries
from bot.jobs.issue.issue_job import run_issue_job
from bot.jobs.issue.results import issue_result
from bot.settings import Settings
from bot.store import inbox, issues, run_queue, runs
from bot.store.tables import DeliveryRow, RunRow


class InlineBot:
    def __init__(self, github, home, *, dry_run=False, config_file=None, **settings):
        self.github = github
        settings = Settings(home=home, _env_file=None, **settings)
        self.context = open_context(settings, config_file=config_file, dry_run=dry_run)
        self.database = self.context.database

    def limit(self, **limits):
        self.context = replace(self.context, limits=self.context.limits.model_copy(update=limits))

    def receive(self, deliveries):
        arrivals = [
            inbox.Arrival(one.guid, one.event, json.dumps(one.payload).encode()) for one in deliveries
        ]
        if arrivals:
            with self.database.writing() as session:
                inbox.add(session, arrivals)

    def settle(self):
        """Delivers GitHub's webhooks, the echoes of our own writes too, until no job is due."""
        for _ in range(200):
            self.receive(self.github.take_outbox())
            while sort_new_deliveries(self.context):
                pass
            with self.database.writing() as session:
                waiting = inbox.waiting_issues(session, 200)
            if not waiting:
                return
            for issue in waiting:
                run_issue_job(self.context, issue.id)
        raise AssertionError("Reprobot keeps answering itself")

    def row(self, issue):
        with self.database.reading() as session:
            return issues.by_name(session, issue.repo.full_name, issue.number)

    def result(self, issue):
        with self.database.reading() as session:
            return issue_result(session, self.row(issue))

    def runs(self, issue):
        with self.database.reading() as session:
            return runs.of_issue(session, self.row(issue).id)

    def unfinished(self):
        with self.database.reading() as session:
            return session.scalars(select(DeliveryRow).where(DeliveryRow.state != "done")).all()

    def order(self, issue, text, by="admin"):
        with self.database.writing() as session:
            orders.place(session, self.row(issue), by, "admin", text)
        self.settle()

    def start_next_run(self, device="cpu"):
        """Starts the queued run with the lowest priority number, as a worker would."""
        with self.database.writing() as session:
            waiting = sorted(run_queue.unsent(session, device, 200), key=lambda run: run.priority)
            return run_queue.begin(session, waiting[0].id, device, "workflow") if waiting else None

    def finish_run(self, issue, verdict):
        """Stores a verdict as a worker would, for tests of what is done with one."""
        run = [run for run in self.runs(issue) if run.kind == "repro" and run.state == "queued"][-1]
        with self.database.writing() as session:
            stored = session.get_one(RunRow, run.id)
            stored.state, stored.verdict = "done", verdict.model_dump(mode="json")
            inbox.wake(session, self.row(issue), "run")
        self.settle()
