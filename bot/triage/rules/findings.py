"""Tells what the runs showed, and what they wait for. Progress alone never changes the comment."""

from dataclasses import replace

from bot.comments.render import render
from bot.comments.suite import render_suite
from bot.comments.verdict import headline, label, render_verdict
from bot.findings import SuiteRun, Verdict
from bot.reports.suggestions import FATAL
from bot.triage import corrections
from bot.triage.case import Case
from bot.triage.draft import Draft, Message, Why
from bot.triage.facts import RunRecord
from bot.triage.results import digest

RULE = "findings"


def apply(case: Case, draft: Draft) -> None:
    if draft.is_security_report:  # its findings are in the dashboard
        return
    records = _records(case, draft)
    repro = [record for record in records if record.request.kind == "repro"]
    under_way = any(_is_under_way(record) for record in repro)
    verdict, standing, aside = case.results.verdict, case.results.standing, case.results.aside
    goes_on = standing is not None and standing.goes_on
    is_told = _is_worth_saying(case, standing)
    # A later step may find that the details must stay private, and a mail cannot be taken back.
    private = draft.is_memory_corruption or goes_on
    sections = []
    if verdict and is_told:
        sections.append(render_verdict(verdict, same_crash_as=case.facts.same_crash_as, private=private))
        sections += [render("more_to_come.md")] if goes_on else []
        if verdict.fixing_run and not verdict.came_back and case.is_watched_since_closing:
            sections.insert(0, render("confirmed.md", build=label(verdict.fixing_run)))
        sections += filter(None, [_follow_up(case, draft, verdict, under_way)])
    if sections or case.main_comment:
        stated, adopted, withdrawn = map(case.corrections.in_force, corrections.NAMES)
        sections += filter(
            None, [render("corrections.md", stated=stated, adopted=adopted, withdrawn=withdrawn)]
        )
    if aside and aside.verdict:
        sections.append(
            render(
                "aside.md",
                by=aside.request.requested_by,
                supplied=bool(aside.request.supplied),
                expected=None if private else aside.request.expected,
                findings=render_verdict(aside.verdict, private=private or aside.goes_on),
            )
        )
    # Nor is a GPU run that waits worth a comment, if nothing is said of the run that led to it.
    sections += _obstacles([record for record in records if _is_asked_for(record) or is_told or not verdict])
    if not under_way or any(record.state == "done" for record in repro):  # else it comes with the last edit
        sections += filter(None, [render_suite(_suite_runs(records), case.profile.title)])
    draft.sections[:0] = sections
    if case.main_comment is None:  # an edit notifies nobody, so the comment waits for what the runs find
        testing = any(_is_unasked_test(record) and _is_under_way(record) for record in records)
        draft.comment_can_wait = testing or (under_way and not sections)
    _announce_change(case, draft)


def _is_worth_saying(case: Case, record: RunRecord | None) -> bool:
    """Someone who asked for no run hears only news, or what they alone can mend. The dashboard has the rest."""
    if record is None or (verdict := record.verdict) is None:
        return False
    if record.request.requested_by or verdict.newest_failure or verdict.claim_source == "stated":
        return True
    if case.report.kind not in {"bug", None} and verdict.claim not in FATAL:  # it may claim no fault at all
        return False
    return verdict.verdict != "cannot-run" or verdict.reason in {"output-changed", "needs-file"}


def _follow_up(case: Case, draft: Draft, verdict: Verdict, under_way: bool) -> str:
    """What the reporter can do next."""
    draft.asks_reporter |= verdict.reason == "needs-file"
    draft.questions += filter(None, [render("follow_up.md", verdict=verdict, outdated=False)])
    outdated = not under_way and bool(case.report.script) and case.is_outdated
    return render("follow_up.md", verdict=verdict, outdated=outdated)


def _records(case: Case, draft: Draft) -> list[RunRecord]:
    """The runs as they will be once this plan is carried out."""
    records = [
        replace(record, state="queued") if record.request.key in draft.approved_runs else record
        for record in case.facts.runs
    ]
    if case.facts.can_run:
        records += (
            RunRecord(
                run,
                "awaiting-approval" if run.needs_approval else "queued",
                has_worker=run.device not in case.facts.unserved_devices,
            )
            for run in draft.runs
        )
    return records


def _is_asked_for(record: RunRecord) -> bool:
    is_approved = record.request.needs_approval and record.state != "awaiting-approval"
    return bool(record.request.requested_by) or is_approved


def _is_unasked_test(record: RunRecord) -> bool:
    request = record.request
    return request.kind == "suite" and request.device == "cpu" and not request.requested_by


def _is_under_way(record: RunRecord) -> bool:
    return record.goes_on and record.has_worker


def _obstacles(records: list[RunRecord]) -> list[str]:
    latest = {(record.request.kind, record.request.device): record for record in records}
    return [
        render("obstacle.md", record=record)
        for record in latest.values()
        if record.state == "awaiting-approval"
        or (record.goes_on and not record.has_worker and not _is_unasked_test(record))
        or (record.state == "failed" and record.request.requested_by and not record.final_verdict)
    ]


def _suite_runs(records: list[RunRecord]) -> list[SuiteRun]:
    """For each version and device, the latest result of every test that was run."""
    runs: dict[tuple[str, str], SuiteRun] = {}
    for run in (run for record in records for run in record.suite):
        earlier = runs.get((run.version, run.device))
        tests = {test.id: test for test in (*(earlier.tests if earlier else ()), *run.tests)}
        runs[run.version, run.device] = run.model_copy(update={"tests": list(tests.values())})
    return list(runs.values())


def _announce_change(case: Case, draft: Draft) -> None:
    now, before = case.results.standing, case.results.before
    if not (now and now.verdict and before and before.verdict):
        return
    if not _is_worth_saying(case, before):  # nobody was told of it
        return
    verdict, was = now.verdict, before.verdict
    is_confirmed_fix = case.is_watched_since_closing and verdict.verdict == "fixed"
    if verdict.came_back or verdict.outlived_closing:
        reason = "it fails on a build that should have the fix"
    elif verdict.verdict != was.verdict and _is_worth_saying(case, now) and not is_confirmed_fix:
        reason = f"the verdict changed from {was.verdict} to {verdict.verdict}"
    else:  # the comment's edit says it, and notifies nobody
        return
    failure = verdict.newest_failure
    body = render(
        "changed.md",
        verdict=verdict,
        headline=headline(verdict),
        build=failure and label(failure),
        closed=not case.issue.open,
    )
    draft.news.append(Message(f"verdict:{digest(now.request.key)}", body, Why(RULE, reason)))
