"""Runs reports on a build that is not yet released, and says of each whether that build has the fault."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from bot.callbacks import Progress
from bot.comments.reasons import explain
from bot.comments.verdict import describe, label
from bot.config.profile import Profile
from bot.errors import Outage, ReprobotError
from bot.findings import Verdict
from bot.reports.model import Report
from bot.repro.lab import Lab, ReproOptions

Result = Literal["passes", "fails", "not-judged"]


@dataclass(frozen=True)
class Subject:
    """A report to try on the build."""

    name: str  # such as `#12`, and safe to print
    report: Report
    profile: Profile
    options: ReproOptions  # with the build, and the versions to run beside it


@dataclass(frozen=True)
class Checked:
    name: str
    result: Result
    evidence: str  # one sentence of our own, which quotes nothing from the report or its run
    verdict: Verdict | None = None


def check_build(lab: Lab, subject: Subject, on_progress: Progress) -> Checked:
    """The build passes only where the same script was seen to fail on another: any script can pass."""

    def run(versions: tuple[str, ...]) -> Verdict:
        options = replace(subject.options, versions=versions, untrusted=True)
        return lab.reproduce(subject.report, subject.profile, options, on_progress=on_progress)

    versions = available(lab, subject.profile, subject.options.versions)
    verdict = run(versions)
    if verdict.runs and not verdict.newest_failure:
        # The fault may be in the reported release alone, or in the nightly.
        others = [subject.report.environment.version or "", *["nightly"] * subject.options.nightly]
        for version in available(lab, subject.profile, others):
            if version not in versions and (again := run((*versions, version))).newest_failure:
                return _checked(subject.name, again)
    return _checked(subject.name, verdict)


def available(lab: Lab, profile: Profile, words: Iterable[str]) -> tuple[str, ...]:
    """The versions that exist. A report may name one that never was, and nightlies leave the index."""
    found = []
    for word in words:
        try:
            found.append(lab.pool.find(profile, "cpu", word).version)
        except Outage:  # it may well exist, and its run will say why it cannot be had
            found.append(word)
        except ReprobotError:
            pass
    return tuple(found)


def _checked(name: str, verdict: Verdict) -> Checked:
    if not verdict.runs:
        return Checked(name, "not-judged", f"Nothing was run: {explain(verdict.reason or '')}.", verdict)
    *others, own = verdict.runs
    seen = "; ".join(f"on {label(run)}: {describe(run)}" for run in (own, *others[::-1]))
    evidence = " ".join([f"O{seen[1:]}.", *verdict.notes])
    if own.failed:
        return Checked(name, "fails", evidence, verdict)
    if verdict.verdict == "fixed" and own.passed:
        return Checked(name, "passes", evidence, verdict)
    no_fault = " No build showed the fault, so a clean run proves nothing." * own.passed
    return Checked(name, "not-judged", evidence + no_fault, verdict)
