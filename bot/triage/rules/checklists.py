"""Which symptoms the report describes, and on which lines."""

from bot.triage.case import Case
from bot.triage.draft import Draft
from bot.triage.plan import ChecklistHit

_LONGEST_QUOTE = 300


def apply(case: Case, draft: Draft) -> None:
    if case.issue.is_pull_request:
        return
    for name, checklist in case.config.checklists.items():
        for found in case.statements.find(checklist):
            text = found.line.text.strip()[:_LONGEST_QUOTE]
            draft.checklist.append(ChecklistHit(name, found.item, found.line.number, text))
            draft.is_crash_report |= checklist.run
