"""An all-clear covers the whole report, so its other scripts are run until one shows a fault."""

from collections.abc import Callable

from bot.comments.verdict import evidence_of
from bot.findings import Verdict
from bot.reports.model import Script
from bot.reports.suggestions import FATAL
from bot.repro.investigation import Investigation
from bot.words import counted

Publish = Callable[[Verdict], None]


def covering_all(
    script: Script,
    investigate: Callable[[Script, Publish], Investigation],
    publish: Publish,
    in_time: Callable[[], bool],
) -> Verdict:
    def publish_first(verdict: Verdict) -> None:
        if not script.left_out or verdict.verdict in {"reproduced", "cannot-run"}:
            publish(verdict)

    investigation = investigate(script, publish_first)
    first = investigation.first_verdict
    cleared = 0
    for other in script.others if first.verdict != "reproduced" and not first.outage else ():
        if not in_time():
            break
        second = investigate(other, lambda _: None)
        verdict = second.first_verdict
        if verdict.verdict == "reproduced" or verdict.outage:
            verdict = second.finish()
            notes = ["This is of another of the report's scripts.", *verdict.notes]
            return verdict.model_copy(
                update={"script": verdict.script or other.source, "records": None, "notes": notes}
            )
        cleared += _is_clear(verdict, first)
    verdict, left = investigation.finish(), script.left_out - cleared
    if not left:
        return verdict
    how = "not run" if verdict.verdict == "reproduced" or not script.others else "not judged"
    update: dict[str, object] = {
        "notes": [*verdict.notes, f"The report has {counted(left, 'other script')}, {how}."]
    }
    if verdict.verdict in {"fixed", "not-reproduced"} and verdict.claim_source != "stated":
        update |= {"verdict": "cannot-run", "reason": "more-to-check"}
    verdict = verdict.model_copy(update=update)
    return verdict.model_copy(update={"evidence": evidence_of(verdict)})


def _is_clear(other: Verdict, first: Verdict) -> bool:
    """A script that just runs is clear of a crash. Beside any other fault, what it prints may be a second one."""
    if other.verdict == "fixed" or not other.runs:
        return bool(other.runs)
    newest, is_fatal = other.runs[-1], first.claim is None or first.claim in FATAL
    just_runs = other.reason in {"nothing-to-check", "unchanged", "no-anchor"} and newest.outcome == "ok"
    if newest.passed or (just_runs and first.claim not in {"wrong-result", "missing-error"}):
        return is_fatal or other.newest_failure is not None or not newest.output.strip()
    return False
