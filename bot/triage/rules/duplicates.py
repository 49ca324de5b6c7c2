"""Points to an earlier issue that reads much the same. Only a maintainer calls one a duplicate."""

from bot.comments.render import render
from bot.triage.case import Case
from bot.triage.draft import Draft


def apply(case: Case, draft: Draft) -> None:
    number = case.facts.likely_duplicate_of
    if number and not (draft.is_security_report or case.facts.same_crash_as or case.decisions.duplicate_of):
        draft.sections.append(render("similar.md", number=number))
