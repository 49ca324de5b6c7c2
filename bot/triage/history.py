"""Learns from a repository's past issues, each read by the same rules as a new one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.config.profile import Profile
from bot.config.schema import Config
from bot.learning.examples import LEAST_ISSUES, MOST_EXAMPLES, Example
from bot.learning.features import features_of, own_words
from bot.learning.model import Model
from bot.triage.case import open_case
from bot.triage.draft import Draft
from bot.triage.facts import Facts, Issue, Repository
from bot.triage.label_names import plain
from bot.triage.labelling import among
from bot.triage.rules import checklists, components, labels


@dataclass(frozen=True)
class PastIssue:
    issue: Issue
    our_labels: frozenset[str] = frozenset()  # that Reprobot added unasked, still there or not
    removed_labels: frozenset[str] = frozenset()  # those of them that a person took off
    our_assignees: frozenset[str] = frozenset()

    @property
    def their_labels(self) -> frozenset[str]:
        return frozenset(self.issue.labels) - self.our_labels


def learn(
    past: Sequence[PastIssue], repository: Repository, config: Config, profile: Profile
) -> Model | None:
    """Returns None if people have labelled too few issues."""
    # An open issue with only our labels may not have been looked at.
    seen = [one for one in past if one.their_labels or one.removed_labels or not one.issue.open]
    seen = [one for one in seen if (one.issue.labels or one.removed_labels) and not one.issue.is_pull_request]
    seen = sorted(seen, key=lambda one: one.issue.number)[-MOST_EXAMPLES:]
    if len(seen) < LEAST_ISSUES:
        return None
    from bot.learning.training import train  # scikit-learn is slow to import

    in_use = tuple(sorted({label for one in seen for label in one.their_labels}))
    repository = replace(repository, labels_in_use=in_use)
    own = config.labels
    status = (own.reproduced, own.duplicate, own.awaiting_response, own.stale_exempt)
    is_ignored = among([config.labels_never_guessed, *status])
    examples = [_example(one, repository, config, profile) for one in seen]
    guessed = {label for example in examples for label in example.features.guesses}
    return train(examples, ignored={label for label in {*in_use, *guessed} if is_ignored(label)})


def _example(past: PastIssue, repository: Repository, config: Config, profile: Profile) -> Example:
    as_filed = Issue(past.issue.title, past.issue.body)
    case, draft = open_case(Facts(as_filed, repository), config, profile), Draft()
    for rule in (checklists, labels, components):
        rule.apply(case, draft)
    theirs = set(map(plain, past.their_labels))
    return Example(
        features_of(case.report, own_words(case.report), list(draft.labels)),
        labels=past.their_labels,
        kept=past.our_labels.intersection(past.issue.labels),
        removed=past.removed_labels,
        owners=frozenset(past.issue.assignees) - past.our_assignees,
        nightly_habits=frozenset(
            habit
            for habit, spellings in labels.nightly_spellings(case).items()
            if not theirs.isdisjoint(map(plain, spellings))
        ),
    )
