"""On a pull request, says which of the issues that it fixes are reproduced, and offers their tests."""

from bot.comments.regression_test import file_name, file_text, what_was_checked
from bot.comments.render import render
from bot.comments.verdict import headline
from bot.triage.case import Case
from bot.triage.draft import Draft

_LONGEST_TEST = 20_000  # a test that is cut short would be of no use


def apply(case: Case, draft: Draft) -> None:
    repository = case.facts.repository.full_name
    for number, verdict in case.facts.fixes:
        if verdict.verdict != "reproduced" or draft.is_security_report:
            continue
        text = file_text(verdict.test, f"{repository}#{number}") if verdict.test else ""
        draft.sections.append(
            render(
                "linked_issue.md",
                number=number,
                headline=headline(verdict),
                test=text if len(text) <= _LONGEST_TEST else "",
                longest=_LONGEST_TEST,
                name=file_name(repository, number),
                checked=verdict.test and what_was_checked(verdict.test),
            )
        )
