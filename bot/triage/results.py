"""Works out, from all of an issue's runs, the verdict that stands. Everything else only shows it.

A rerun is judged together with the Records of the runs before it, so as a rule the last one stands.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from bot.claims.verdict import release_order
from bot.findings import Device, Verdict
from bot.reports.model import Report
from bot.triage.facts import RunRecord, RunRequest


@dataclass(frozen=True)
class Results:
    standing: RunRecord | None = None
    before: RunRecord | None = None  # the one that it replaced
    aside: RunRecord | None = None  # a later run that somebody asked for, and that does not replace it

    @property
    def verdict(self) -> Verdict | None:
        return self.standing.verdict if self.standing else None

    @property
    def is_reproduced(self) -> bool:
        return self.verdict is not None and self.verdict.verdict == "reproduced"


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def script_key(report: Report) -> str:
    """Changes with what would be run and what is stated of it, and not with the prose around it."""
    source = report.script.source.strip() if report.script else None
    more = (report.script.files, [one.source for one in report.script.others]) if report.script else ()
    environment = report.environment
    # Empty parts are left out, as they are in the keys that are stored already.
    return digest(source, environment.version, environment.nightly, *filter(None, (*more, report.statement)))


def evidence_for(request: RunRequest, runs: Sequence[RunRecord]) -> list[Verdict]:
    """The verdicts that a run adds to. A sweep answers for just the builds that it was given."""
    if request.is_proposal or request.origin == "sweep":
        return []
    same = (
        one for one in runs if (one.request.script, one.request.device) == (request.script, request.device)
    )
    return [one.final_verdict for one in same if one.final_verdict and _may_stand(one)]


def results_of(
    runs: Sequence[RunRecord], script: str | None, withdrawn_at: datetime | None = None
) -> Results:
    """`script` is the report's `script_key`. A run with no final verdict changes nothing."""
    records = [record for record in runs if record.final_verdict]
    if withdrawn_at:
        asked = (one for one in reversed(records) if one.request.requested_by and one.at > withdrawn_at)
        return Results(aside=next(asked, None))
    results, of_script = Results(), None
    best: dict[Device, RunRecord] = {}
    for record in records:
        # Release 0.1.0 stored the key only with the runs that it started itself.
        its_script, device = record.request.script or of_script, record.request.device
        if _may_stand(record) and (its_script == of_script or of_script != script):
            best, of_script = best if its_script == of_script else {}, its_script
            if device not in best or _replaces(record, best[device]):
                best = {device: record} | {other: one for other, one in best.items() if other != device}
        standing = max(best.values(), key=_weight, default=None)
        if standing is not results.standing:
            results = Results(standing, results.standing)
        elif record.request.requested_by and (
            record.request.is_proposal or its_script in {script, of_script}
        ):
            results = replace(results, aside=record)
    return results


def _may_stand(record: RunRecord) -> bool:
    """What somebody only proposes says nothing sure of the report, and a version that never was says nothing at all."""
    request, verdict = record.request, record.verdict
    is_mistyped = (
        request.requested_by and request.versions and verdict and verdict.reason == "no-such-version"
    )
    return not (request.is_proposal or is_mistyped)


def _weight(record: RunRecord) -> tuple[bool, ...]:
    """Between devices: a fault that shows on either is there."""
    verdict = record.verdict
    assert verdict
    return verdict.verdict == "reproduced", bool(verdict.newest_failure), verdict.verdict != "cannot-run"


def _replaces(record: RunRecord, earlier: RunRecord) -> bool:
    """One that was judged without the other's Records, as a sweep's is, must not take evidence away."""
    new, old = record.verdict, earlier.verdict
    assert new and old
    if (record.request.origin == "watch" and not new.reason) or _refutes(new, old):
        return True
    ran, failure = [run.version for run in new.runs if run.attempts], old.newest_failure
    if failure and failure.version not in ran and (_refutes(old, new) or not new.newest_failure):
        return False
    if record.request.is_automatic or (old.verdict == "cannot-run" and not failure):
        return True
    newest = max((release_order(run.version) for run in old.runs if run.attempts), default=release_order("0"))
    return any(release_order(version) >= newest for version in ran) and not (new.reason and new.spoiled_by)


def _refutes(one: Verdict, all_clear: Verdict) -> bool:
    if all_clear.verdict not in {"fixed", "not-reproduced"} or (failure := one.newest_failure) is None:
        return False
    passed = [release_order(run.version) for run in all_clear.runs if run.passed]
    return all_clear.verdict != "fixed" or release_order(failure.version) >= max(passed)
