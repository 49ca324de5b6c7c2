"""Picks, from an issue's runs, what its page shows as evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, zip_longest

from bot.comments.output_diff import output_diffs
from bot.findings import Run, Verdict
from bot.store.dashboard.cards import failing_rerun
from bot.store.tables import IssueRow, RunRow
from bot.triage.facts import RunRecord
from bot.triage.plan import Plan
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
    rerun: Verdict | None = None  # one that fails, where that does not
    script: str | None = None  # the one that the verdict is about
    outdated: bool = False  # the report now has another script, or names another version
    matrix: dict[str, dict[str, Run]] = field(default_factory=dict)  # by version and device

    @property
    def failing(self) -> Verdict | None:
        """Whose stack, minimised script and test are offered."""
        return self.rerun or self.verdict

    def caution(self, run: Run) -> str | None:
        """What to say beside a run's output, lest it pass for that of the report's device."""
        reasons = [run.reason, self.verdict.reason if self.verdict else None] if run.device == "cpu" else []
        return next((_ELSEWHERE[reason] for reason in reasons if reason in _ELSEWHERE), None)

    @property
    def comparisons(self) -> list[Comparison]:
        diffs = output_diffs(self.verdict) if self.verdict else []
        return [
            Comparison(runs, _side_by_side(diff)) for runs, diff in diffs if not any(map(self.caution, runs))
        ]


def _side_by_side(diff: str) -> list[tuple[str | None, str | None, bool]]:
    lines: list[tuple[str | None, str | None, bool]] = []
    for is_same, group in groupby(diff.split("\n"), lambda line: line.startswith(" ")):
        marked = list(group)
        theirs, ours = ([line[2:] for line in marked if line[0] in (" ", mark)] for mark in "-+")
        lines += ((left, right, not is_same) for left, right in zip_longest(theirs, ours))
    return lines


def _input_of(run: RunRow) -> tuple[str, str | None, bool]:
    """The script that was run, and the version that its report named."""
    report = run.work.get("report") or {}
    environment = report.get("environment") or {}
    source = (report.get("script") or {}).get("source") or ""
    return source.strip(), environment.get("version"), bool(environment.get("nightly"))


def evidence_of(issue: IssueRow, plan: Plan, jobs: Sequence[Job]) -> Evidence:
    standing = next((job for job in jobs if job.row.key == issue.verdict_key), None)
    if standing is None:
        return Evidence()
    ran = _input_of(standing.row)
    rerun = failing_rerun([job.record for job in jobs], issue.verdict_key)
    others = (
        job.record.verdict
        for job in reversed(jobs)
        if _input_of(job.row) == ran and not job.record.request.supplied
    )
    cells: dict[str, dict[str, Run]] = {}
    for verdict in filter(None, (standing.record.verdict, *others)):
        for run in verdict.runs:
            shown = cells.setdefault(run.version, {}).setdefault(run.device, run)
            if verdict is rerun and run.failed and not shown.failed:
                cells[run.version][run.device] = run
    now = ((plan.script or "").strip(), plan.environment.version, plan.environment.nightly)
    matrix = dict(sorted(cells.items(), key=lambda item: natural(item[0])))
    return Evidence(
        standing.record.verdict,
        rerun,
        ran[0] or None,
        bool(ran[0]) and (plan.verdict_outdated or ran != now),
        matrix,
    )
