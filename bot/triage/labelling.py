"""How a rule asks for a label."""

from collections.abc import Callable, Iterable, Sequence

from bot.config.schema import Labels
from bot.triage.case import Case
from bot.triage.draft import Draft, Why
from bot.triage.label_names import label_names, plain


def want(
    case: Case, draft: Draft, spellings: Sequence[str], why: Why, *, create: bool = False, firm: bool = False
) -> None:
    """Asks for the spelling that is on the issue, or else the one that people use, or else the first that exists.

    A `firm` label is no guess, so nothing that was learned overrules it.
    """
    repository = case.facts.repository
    used = label_names(case.model.summary.labels if case.model else repository.labels_in_use).find(spellings)
    label = label_names(case.issue.labels).find(spellings)
    label = label or label_names(repository.labels).find([used, *spellings] if used else spellings)
    if label is None and create and spellings:
        label = spellings[0]
    if label and plain(label) not in case.decisions.settled_labels:
        draft.labels.setdefault(label, why)
        if firm:
            draft.firm_labels.add(label)


def among(spellings: Iterable[Iterable[str]]) -> Callable[[str], bool]:
    family = {plain(spelling) for group in spellings for spelling in group}
    return lambda label: plain(label) in family


def of_a_verdict(labels: Labels) -> Callable[[str], bool]:
    return among([labels.reproduced, labels.regression, labels.stale_exempt])


def is_ours_to_choose(case: Case, draft: Draft, in_family: Callable[[str], bool]) -> bool:
    """Once a person has chosen a label of a family, the whole family is left as it is."""
    if not any(map(in_family, case.decisions.their_labels)):
        return True
    for label in filter(in_family, case.decisions.our_labels):
        draft.labels.setdefault(label, Why("labels", "left beside a person's choice"))
    return False
