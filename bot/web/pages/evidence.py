"""Picks, from an issue's runs, what its page shows as evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, zip_longest

from bot.comments.output_diff import output_diffs
from bot.findings import Run, Verdict
from bot.jobs.context import Context
from bot.store import runs
from bot.store.run_records import record_of
from bot.store.tables import IssueRow, RunRow
from bot.suite.download import Download, regression_test
from bot.triage.facts import RunRecord
from bot.triage.plan import Plan
from bot.triage.results import evidence_for
from bot.web.formats import natural

# Why what a CPU printed here says nothing of the values in the report.
_ELSEWHERE = {
    "needs-gpu": "The report is about a GPU. This was computed on a CPU, and says nothing of a GPU's values.",
    "needs-platform": "The report is about another system or device. This was computed on a Linux CPU, "
    "and says nothing of the values there.",
}


@dataclass(frozen=True)
class Job:
    row: RunRow
    record: RunRecord


@dataclass(frozen=True)
class Comparison:
    """The report's output beside that of the runs that print the same. A side is None where it has no line."""

    runs: list[Run]
    lines: list[tuple[str | None, str | None, bool]]  # the report's, the runs', and whether they differ


@dataclass(frozen=True)
class Evidence:
    verdict: Verdict | None = None  # the one that stands
    script: str | None = None  # the one that the verdict is about
    outdated: bool = False  # the report now has another script, version or statement
    matrix: dict[str, dict[str, Run]] = field(default_factory=dict)  # by version and device

    def caution(self, run: Run) -> str | None:
        """What to say beside a run's output, lest it pass for that of the report's device."""
        reasons = [run.reason, self.verdict.reason if self.verdict else None] if run.device == "cpu" else []
        return next((_ELSEWHERE[reason] for reason in reasons if reason in _ELSEWHERE), None)

    @property
    def comparisons(self) -> list[Comparison]:
        diffs = output_diffs(self.verdict) if self.verdict else []
        return [
            Comparison(same, _side_by_side(diff)) for same, diff in diffs if not any(map(self.caution, same))
        ]


def _side_by_side(diff: str) -> list[tuple[str | None, str | None, bool]]:
    lines: list[tuple[str | None, str | None, bool]] = []
    for is_same, group in groupby(diff.split("\n"), lambda line: line.startswith(" ")):
        marked = list(group)
        theirs, ours = ([line[2:] for line in marked if line[0] in (" ", mark)] for mark in "-+")
        lines += ((left, right, not is_same) for left, right in zip_longest(theirs, ours))
    return lines


def standing_verdict(context: Context, issue: IssueRow) -> Verdict | None:
    with context.database.reading() as session:
        run = runs.standing(session, issue)
    return record_of(run).verdict if run else None


def download_of(issue: IssueRow, verdict: Verdict | None) -> Download | None:
    return regression_test(issue.repository.full_name, issue.number, verdict) if verdict else None


def evidence_of(issue: IssueRow, plan: Plan, jobs: Sequence[Job]) -> Evidence:
    standing = next((job for job in jobs if job.row.key == issue.verdict_key), None)
    if standing is None:
        return Evidence()
    request, records = standing.record.request, [job.record for job in jobs]
    others = evidence_for(replace(request, device="gpu" if request.device == "cpu" else "cpu"), records)
    cells: dict[str, dict[str, Run]] = {}
    for verdict in filter(None, (standing.record.verdict, *others[-1:])):
        for run in verdict.runs:
            cells.setdefault(run.version, {}).setdefault(run.device, run)
    script = ((standing.row.work.get("report") or {}).get("script") or {}).get("source") or ""
    matrix = dict(sorted(cells.items(), key=lambda item: natural(item[0])))
    return Evidence(standing.record.verdict, script.strip() or None, plan.verdict_outdated, matrix)
