"""What a sweep found: a result for each issue, and what a maintainer would do about them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from bot.comments.verdict import as_json, describe, label
from bot.config.schema import Config
from bot.findings import CRASHES, Verdict
from bot.jobs.context import Context
from bot.jobs.issue.results import issue_result
from bot.jobs.issue.similar import likely_duplicate, similar_numbers
from bot.jobs.sweep.backlog import Backlog, stored_issues
from bot.triage.rules.automatic_runs import why_run


def results(context: Context, backlog: Backlog, verdict: Verdict | None) -> Iterator[dict[str, Any]]:
    """A `verdict` is on the builds that this sweep asked for, and goes before the one that stands."""
    for _, issue, together in stored_issues(context, backlog):
        if issue.plan is None:
            continue
        with together.database.reading() as session:
            result = issue_result(session, issue)
        if verdict:
            result["repro"] = as_json(verdict)
        yield result | {
            "state": "open" if issue.open else "closed",
            "similar": similar_numbers(together, issue),
            "likely_duplicate_of": likely_duplicate(together, issue, issue.title, issue.signature),
        }


@dataclass(frozen=True, order=True)
class Item:
    number: int
    title: str
    note: str = ""


@dataclass
class Summary:
    """The lists hold open issues alone."""

    issues: int = 0
    crash_reports: int = 0
    bugs_with_script: int = 0
    crashing: dict[str, list[Item]] = field(default_factory=lambda: defaultdict(list))  # by signature
    fixed: list[Item] = field(default_factory=list)  # in a release
    fixed_unreleased: list[Item] = field(default_factory=list)
    output_changed: list[Item] = field(default_factory=list)
    unchanged: list[Item] = field(default_factory=list)
    not_reproduced: list[Item] = field(default_factory=list)
    duplicates: list[Item] = field(default_factory=list)
    cannot_run: dict[str, list[Item]] = field(default_factory=lambda: defaultdict(list))  # by reason
    not_run: list[Item] = field(default_factory=list)
    security: list[Item] = field(default_factory=list)
    # Each is a number, a title, a signature, and whether it is a crash.
    _failures: list[tuple[int, str, str, bool]] = field(default_factory=list)

    def add(self, result: Mapping[str, Any], config: Config) -> None:
        self.issues += 1
        is_to_run = why_run(result["kind"], result["symptoms"], config) is not None
        is_crash = is_to_run and bool(result["symptoms"])
        self.crash_reports += is_crash
        self.bugs_with_script += is_to_run and bool(result["script"])
        if result["state"] != "open":
            return
        number, title = result["number"], result["title"]
        if result["security"]:
            self.security.append(Item(number, title))
        if result["likely_duplicate_of"]:
            self.duplicates.append(Item(number, title, f"reads like #{result['likely_duplicate_of']}"))
        if result["repro"]:
            self._add_verdict(number, title, Verdict.model_validate(result["repro"]))
        elif is_to_run and result["script"]:
            self.not_run.append(Item(number, title))
        elif is_crash:
            self.cannot_run["no-script"].append(Item(number, title))

    def finish(self) -> None:
        """Runs end in any order, so only now is it known which report of a failure is the first."""
        firsts: dict[str, int] = {}
        known = {item.number for item in self.duplicates}
        for number, title, signature, is_crash in sorted(self._failures):
            if (first := firsts.setdefault(signature, number)) != number and number not in known:
                self.duplicates.append(
                    Item(number, title, f"the same {'crash' if is_crash else 'failure'} as #{first}")
                )
        plain = (one for one in vars(self).values() if isinstance(one, list))
        for items in (*plain, *self.crashing.values(), *self.cannot_run.values()):
            items.sort()

    def _add_verdict(self, number: int, title: str, verdict: Verdict) -> None:
        failure = verdict.newest_failure
        if failure and failure.signature:
            self._failures.append((number, title, failure.signature, failure.outcome in CRASHES))
        if verdict.verdict == "reproduced" and failure:
            doubt = "" if failure == verdict.runs[-1] else "; no later build could be judged"
            since = f"; a regression in {verdict.regressed_in}" if verdict.regressed_in else ""
            note = f"{describe(failure)} on {label(failure)}{doubt}{since}"
            self.crashing[failure.signature or ""].append(Item(number, title, note))
        elif failure and (clean := verdict.fixing_run):
            fixed = self.fixed if verdict.fixed_in == "release" else self.fixed_unreleased
            fixed.append(Item(number, title, f"fails on {label(failure)}, not on {label(clean)}"))
        elif verdict.verdict == "not-reproduced":
            self.not_reproduced.append(Item(number, title))
        elif verdict.reason == "unchanged":
            self.unchanged.append(Item(number, title))
        elif verdict.reason == "output-changed":
            self.output_changed.append(Item(number, title, verdict.evidence or ""))
        else:
            self.cannot_run[verdict.reason or "unknown"].append(Item(number, title))
