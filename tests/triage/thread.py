"""An issue's Facts as people and Plans change them, and the reports and verdicts that the tests share."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from bot.config.load import load_config
from bot.config.profile import load_profile
from bot.config.suite import Area, Suite
from bot.findings import Run, Verdict
from bot.triage.decide import triage
from bot.triage.facts import Change, Comment, Facts, Issue, Order, Repository, RunRecord

CONFIG = """
assignees: [ana, bo]
compiler_assignees: [cleo]
filesystem_path: [tensorflow/c/experimental/filesystem]
security_path: [tensorflow/security]
segfault_memory: [segfault, memory leaks]
filesystem_security_assignee: [sam]
"""
SCRIPT = "```python\nimport tensorflow as tf\nprint(tf.raw_ops.Tile(input=[1], multiples=[-1]))\n```"
CRASH = {"title": "Tile segfaults", "body": f"TensorFlow version: 2.17.0\nOS: Ubuntu 22.04\n\n{SCRIPT}"}
WRONG_VALUE = {"title": "Tile gives a wrong result", "body": CRASH["body"]}
VAGUE = {
    "title": "Bug: training fails",
    "body": "### Issue type\n\nBug\n\n### Current behavior?\n\nIt fails.",
}
KERNEL = "tensorflow/core/kernels/tile_ops.cc"
ROLES = {"mia": "write", "tri": "triage"}


def reproduced(source_path=KERNEL, **more):
    run = Run(version="2.22.0", outcome="segfault", failed=True, signature="Tile", source_path=source_path)
    return Verdict(verdict="reproduced", runs=[run], **more)


def fixed():
    runs = [Run(version="2.17.0", outcome="segfault", failed=True), Run(version="2.22.0", outcome="ok")]
    return Verdict(verdict="fixed", runs=runs)


def cannot_run(reason):
    return Verdict(verdict="cannot-run", reason=reason)


def actions(plan, *kinds):
    return [(action.kind, action.value) for action in plan.actions if not kinds or action.kind in kinds]


class Thread:
    def __init__(self, config=CONFIG, *, repository=None, can_run=True, **issue):
        self.config = load_config(config, "bot_config.yml", strict=True)
        suite = Suite(areas={name: Area.model_construct(tests=()) for name in ("smoke", "dlpack")})
        self.profile = load_profile("tensorflow").model_copy(update={"suite": suite})
        self.writes = 0
        self.last_id = 0
        self.facts = Facts(
            Issue(**{"number": 8, "author": "rita", **issue}),
            Repository(**{"role_of": lambda login: ROLES.get(login, "read"), **(repository or {})}),
            can_run=can_run,
            now=datetime(2027, 1, 1, tzinfo=UTC),
        )

    @property
    def issue(self):
        return self.facts.issue

    def set(self, **changes):
        self.facts = replace(self.facts, **{"now": self.facts.now + timedelta(seconds=1), **changes})

    def edit(self, **changes):
        self.set(issue=replace(self.issue, **changes))

    def plan(self):
        return triage(self.facts, self.config, self.profile)

    def settle(self):
        """Carries out a Plan, and insists that nothing is then left to do."""
        plan = self.plan()
        self.carry_out(plan)
        again = self.plan()
        assert (again.actions, again.runs, again.approved_runs) == ((), (), ())
        return plan

    def carry_out(self, plan, first=None):
        started = [
            RunRecord(run, "awaiting-approval" if run.needs_approval else "queued") for run in plan.runs
        ]
        self.set(
            runs=(*self.facts.runs, *started),
            commanded=plan.commanded,
            was_security_report=plan.security_report,
        )
        for key in plan.approved_runs:
            self.update_run(key, state="queued")
        kinds = [action.kind for action in plan.actions[:first]]
        batched = {"add-label", "assign"}
        self.writes += len(batched & set(kinds)) + sum(kind not in batched for kind in kinds)
        for action in plan.actions[:first]:
            if action.kind == "comment":
                self._post(action.value, action.body)
            else:
                self.change(action.kind, action.value, "reprobot")

    def change(self, kind, value, actor="mia"):
        name, event, add = {
            "add-label": ("labels", "labeled", True),
            "remove-label": ("labels", "unlabeled", False),
            "assign": ("assignees", "assigned", True),
            "unassign": ("assignees", "unassigned", False),
            "request-review": ("reviewers", "review_requested", True),
        }[kind]
        present = getattr(self.issue, name)
        if (value in present) != add:
            self.edit(**{name: (*present, value) if add else tuple(one for one in present if one != value)})
            entry = Change(event, value, actor, actor == "reprobot", self.facts.now)
            self.set(history=(*self.facts.history, entry))

    def say(self, author, body, key=None):
        self.last_id += 1
        self.set(comments=(*self.facts.comments, Comment(self.last_id, author, body, self.facts.now, key)))
        return self.last_id

    def command(self, body, author="mia"):
        """Returns Reprobot's reply."""
        key = f"reply:{self.say(author, body)}"
        self.settle()
        return self.comment(key)

    def order(self, text, role="write"):
        order = Order(len(self.facts.orders) + 1, "mia", role, text, self.facts.now)
        self.set(orders=(*self.facts.orders, order))
        plan = self.plan()
        self.carry_out(plan)
        self.set(orders=tuple(replace(order, done=True) for order in self.facts.orders))
        assert self.plan().actions == ()
        return plan

    def comment(self, key="main"):
        return next((comment.body for comment in self.facts.comments if comment.key == key), None)

    def delete(self, comment_id):
        self.set(comments=tuple(comment for comment in self.facts.comments if comment.id != comment_id))

    def update_run(self, key, **changes):
        runs = (replace(run, **changes) if run.request.key == key else run for run in self.facts.runs)
        self.set(runs=tuple(runs))

    def finish(self, verdict=None, state="done", **more):
        """Gives the latest run its result."""
        self.update_run(self.facts.runs[-1].request.key, verdict=verdict, state=state, **more)
        return self.settle()

    def _post(self, key, body):
        if self.comment(key) is None:
            assert key not in self.facts.posted_keys
            self.say("reprobot", body.strip(), key)
            self.set(posted_keys=self.facts.posted_keys | {key})
        else:
            edited = (
                replace(one, body=body.strip()) if one.key == key else one for one in self.facts.comments
            )
            self.set(comments=tuple(edited))
