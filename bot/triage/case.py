"""What every rule may read."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from bot.claims.account import is_judged_otherwise
from bot.config.profile import Profile
from bot.config.schema import Config
from bot.reports.keywords import Text, statements
from bot.reports.libraries import speaks_of
from bot.reports.model import Report
from bot.reports.suggestions import with_suggestions
from bot.triage.commands.requests import Request, requests_in
from bot.triage.corrections import Corrections
from bot.triage.decisions import Decisions, decisions_in
from bot.triage.facts import Comment, Facts, Issue
from bot.triage.label_names import plain
from bot.triage.plan import MAIN_COMMENT
from bot.triage.reading import report_of
from bot.triage.results import Results, results_of, script_key
from bot.triage.supplied_script import with_script

if TYPE_CHECKING:  # NumPy would be a tenth of the start-up of `reprobot repro`
    from bot.learning.model import Model


@dataclass(frozen=True)
class Case:
    facts: Facts
    config: Config
    profile: Profile
    report: Report
    requests: tuple[Request, ...]
    decisions: Decisions
    results: Results
    corrections: Corrections = field(default_factory=Corrections)

    @property
    def issue(self) -> Issue:
        return self.facts.issue

    @property
    def model(self) -> "Model | None":
        return self.facts.model if self.config.learning.enabled and not self.issue.is_pull_request else None

    @property
    def hands_off(self) -> bool:
        """Reprobot then writes only what a command asks for."""
        return self.decisions.quiet or self.issue.locked or not self.issue.open

    @cached_property
    def may_be_of_another_library(self) -> bool:
        """Such a report gets no advice and no run, since they would be the default runtime's."""
        text = f"{self.report.title}\n{self.report.body}"
        return self.config.runtime_is_a_guess and not speaks_of(text, self.profile)

    @cached_property
    def script_key(self) -> str:
        return script_key(self.report)

    def is_away(self, login: str) -> bool:
        return self.config.is_away(login, self.facts.now.date())

    @property
    def is_wish(self) -> bool:
        """It asks for a change, and does not say that something failed."""
        return self.report.kind in {"feature", "docs"} and not self.report.statement

    @cached_property
    def main_comment(self) -> Comment | None:
        return next((comment for comment in self.facts.comments if comment.key == MAIN_COMMENT), None)

    @property
    def main_comment_was_deleted(self) -> bool:
        return self.main_comment is None and MAIN_COMMENT in self.facts.posted_keys

    @cached_property
    def is_reworded(self) -> bool:
        """Whether an edit that left the script alone has changed what the standing verdict's runs mean."""
        record = self.results.standing
        if not (record and record.verdict and record.request.device == "cpu"):
            return False
        is_same_script = record.request.script == self.script_key
        return is_same_script and is_judged_otherwise(record.verdict, self.report, self.profile)

    @property
    def is_outdated(self) -> bool:
        """Whether the standing verdict is of the report as it was before an edit."""
        script = self.results.standing.request.script if self.results.standing else None
        return script not in {None, self.script_key} or self.is_reworded

    @property
    def is_watched_since_closing(self) -> bool:
        """Whether the release watch has found the standing verdict since the issue was closed as completed."""
        record, closed_at = self.results.standing, self.issue.completed_at
        return bool(closed_at and record and record.request.origin == "watch" and record.at >= closed_at)

    @cached_property
    def statements(self) -> Text:
        """Where a route's words are looked for."""
        return Text(statements(self.report))

    @cached_property
    def crash_path(self) -> str | None:
        """The source file in which a run crashed, or else the part without which the failure goes away."""
        verdict = self.results.verdict
        failure = verdict.newest_failure if verdict else None
        return (failure.source_path or verdict.switch_path) if verdict and failure else None

    @cached_property
    def asked_to_retriage(self) -> bool:
        return any(one.pending and one.is_maintainer and one.has("retriage") for one in self.requests)

    @property
    def is_invited(self) -> bool:
        """Whether a new comment's command, from someone who may give it, asks Reprobot to take the issue on."""
        return any(
            name != "help" and (request.is_maintainer or (name == "repro" and self.issue.is_by(request.by)))
            for request in self.requests
            if request.pending and request.comment_id is not None
            for name, _ in request.commands
        )


def open_case(facts: Facts, config: Config, profile: Profile) -> Case:
    report = report_of(facts, profile)
    requests = requests_in(facts)
    decisions = decisions_in(facts, config, requests)
    theirs = {plain(label) for label in decisions.their_labels}
    kinds = [kind for kind, spellings in config.labels.kind.items() if theirs & set(map(plain, spellings))]
    if facts.issue.is_pull_request:
        report = replace(report, kind=None)
    else:
        kind = kinds[0] if kinds and report.kind not in kinds else report.kind
        report = with_suggestions(replace(report, kind=kind), config, profile)
    corrections = Corrections.of(facts, requests)
    report = with_script(report, corrections.value("adopt"), config, profile)
    report = replace(report, statement=corrections.value("expect"))
    withdrawal = corrections.in_force("withdraw")
    results = results_of(facts.runs, script_key(report), withdrawal.at if withdrawal else None)
    return Case(facts, config, profile, report, requests, decisions, results, corrections)
