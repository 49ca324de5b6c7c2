"""Which symptoms the report describes, and on which lines."""

from bot.triage.case import Case
from bot.triage.draft import Draft


def apply(case: Case, draft: Draft) -> None:
    draft.checklist += case.report.claims.hits if case.report.claims else ()
    draft.is_crash_report = any(case.config.checklists[name].run for name in draft.symptoms)
