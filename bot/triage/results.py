"""Picks, from all of an issue's runs, the verdict that stands."""

import hashlib
from dataclasses import dataclass
from datetime import datetime

from bot.findings import Verdict
from bot.reports.model import Report
from bot.triage.facts import RunRecord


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

    def is_watched_since(self, time: datetime | None) -> bool:
        """Whether the verdict that stands is one that the release watch has found since then."""
        record = self.standing
        return bool(time and record and record.request.origin == "watch" and record.at >= time)


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def script_key(report: Report) -> str:
    """Changes with what would be run, and not with the prose around it."""
    source = report.script.source.strip() if report.script else None
    more = (report.script.files, [one.source for one in report.script.others]) if report.script else ()
    # Empty parts are left out, as they are in the keys that are stored already.
    return digest(source, report.environment.version, report.environment.nightly, *filter(None, more))


def results_of(runs: tuple[RunRecord, ...], report: Report) -> Results:
    """Goes by final verdicts alone, so a rerun that is under way or was cancelled changes nothing."""
    records = [record for record in runs if record.final_verdict]
    script = script_key(report)
    current = [at for at, one in enumerate(records) if one.request.is_usual and one.request.script == script]
    if current:  # the run of an edit that was undone no longer counts
        later = slice(current[-1] + 1, None)
        records[later] = [record for record in records[later] if not record.request.is_automatic]
    results = Results()
    for record in records:
        if _may_stand(record) and (results.standing is None or _replaces(record, results.standing)):
            results = Results(record, results.standing)
        elif record.request.requested_by:
            results = Results(results.standing, results.before, record)
    return results


def _may_stand(record: RunRecord) -> bool:
    """Somebody else's script says nothing sure of the report, and a version that never was says nothing at all."""
    is_mistyped = _is_hand_picked(record) and record.verdict and record.verdict.reason == "no-such-version"
    return not (record.request.supplied or is_mistyped)


def _replaces(new: RunRecord, old: RunRecord) -> bool:
    if new.request.is_automatic or not _is_judged(old):
        return True
    # A run on hand-picked versions, or one that judged nothing, says nothing against a verdict.
    return _is_judged(new) and (not _is_hand_picked(new) or _is_hand_picked(old))


def _is_judged(record: RunRecord) -> bool:
    return record.verdict is not None and record.verdict.verdict != "cannot-run"


def _is_hand_picked(record: RunRecord) -> bool:
    return bool(record.request.versions) and record.request.origin != "watch"
