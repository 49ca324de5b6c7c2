"""Says where the script came from, when a verdict is about one that was fetched."""

from bot.comments.inert import code
from bot.triage.case import Case
from bot.triage.draft import Draft


def apply(case: Case, draft: Draft) -> None:
    script = case.report.script
    if script and script.origin and case.results.verdict and draft.sections and not draft.is_security_report:
        draft.sections.append(f"The script was fetched from {code(script.origin, 600)}.")
