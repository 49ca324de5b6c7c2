"""Says that a report belongs in another repository. Only a maintainer moves it."""

from bot.comments.render import render
from bot.reports.keywords import lines_in
from bot.triage.case import Case
from bot.triage.draft import Draft
from bot.triage.labelling import among
from bot.triage.rules import learned


def apply(case: Case, draft: Draft) -> None:
    # A crash that a run placed in this repository's own source stays here.
    if case.issue.is_pull_request or draft.is_security_report or case.crash_path:
        return
    # A rule's label may come of a mere mention, which is too little to send a reporter away.
    tested = [label for label, why in draft.labels.items() if why.rule == learned.RULE]
    labels = (*case.decisions.their_labels, *tested)
    title = lines_in(case.report.lines, {"title"})
    for place in case.config.elsewhere.values():
        if place.repository.lower() in {"", case.facts.repository.full_name.lower()}:
            continue
        is_advised = draft.diagnosis in place.diagnoses
        if is_advised or any(map(among([place.labelled]), labels)) or title.find(place):
            draft.belongs_in = place.repository
            if case.config.advice and not is_advised and _is_news(case, place.repository):
                draft.sections.append(render("elsewhere.md", repository=place.repository))
            return


def _is_news(case: Case, repository: str) -> bool:
    """Not to a reporter who names that repository, nor once a person has joined the conversation."""
    if case.main_comment and repository in case.main_comment.body:
        return True
    return not case.facts.talk and repository.lower() not in case.report.body.lower()
