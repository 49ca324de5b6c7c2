"""Adds the labels that the repository's model is sure of, and withholds the rules' guesses that failed its test."""

from collections.abc import Sequence

from bot.learning.features import features_of, own_words
from bot.learning.model import Guess, Model
from bot.triage.case import Case
from bot.triage.draft import Draft, Why
from bot.triage.label_names import label_names, plain
from bot.triage.labelling import among, want
from bot.triage.plan import SuggestedLabel

RULE = "learned"
LIKELY = 0.5
_LEAST_SUGGESTED = 0.15
_MOST_SUGGESTED = 12


def apply(case: Case, draft: Draft) -> None:
    model = case.model
    if model is None:
        return
    words = own_words(case.report)
    guesses, owners = model.guess(features_of(case.report, words, list(draft.labels)), _LEAST_SUGGESTED)
    guesses = [guess for guess in guesses if _is_on_offer(case, guess.target.name)][:_MOST_SUGGESTED]
    guessed = {guess.target.name for guess in guesses}
    by_rules = [one for one in draft.suggested_labels if one.label not in guessed]
    draft.suggested_labels = [
        SuggestedLabel(
            guess.target.name,
            round(guess.confidence, 3),
            telling,
            plain(guess.target.name) in case.decisions.settled_labels,
        )
        for guess, telling in zip(guesses, model.telling_words(words, guesses), strict=True)
    ] + by_rules
    draft.handled_similar = {guess.target.name: guess.confidence for guess in owners}

    decided = {model.family_of(label) for label in (*case.decisions.their_labels, *draft.firm_labels)}
    open_guesses = [guess for guess in guesses if guess.target.family not in decided]
    draft.likely_labels = [guess.target.name for guess in open_guesses if guess.confidence >= LIKELY]
    sure = {} if draft.is_security_report else _sure_of(case, open_guesses, draft.suggested_labels)
    for label in [label for label in draft.labels if label not in draft.firm_labels and label not in sure]:
        if reason := _why_withheld(case, model, label, list(sure)):
            del draft.labels[label]
            draft.withheld_labels[label] = reason
    for label, reason in sure.items():
        draft.labels.pop(label, None)
        want(case, draft, [label], Why(RULE, reason))
    # A person's choice ends our guessing in that family, and takes nothing off.
    theirs = {model.family_of(label) for label in case.decisions.their_labels}
    for label in case.decisions.our_labels:
        if model.has_learned(label) and model.family_of(label) in theirs:
            draft.labels.setdefault(label, Why(RULE, "left beside a person's choice"))


def _is_on_offer(case: Case, label: str) -> bool:
    """The label may have been deleted, or the config changed, since the model was learned."""
    exists = label_names(case.facts.repository.labels).find([label])
    return bool(exists) and plain(label) not in map(plain, case.config.labels_never_guessed)


def _sure_of(case: Case, guesses: Sequence[Guess], suggested: Sequence[SuggestedLabel]) -> dict[str, str]:
    """Each label with its reason. One that we added stays while it is likely, so a new model does not undo the old."""
    words = {one.label: one.words for one in suggested}
    sure = {}
    for guess in guesses:
        label, step = guess.target.name, guess.target.threshold(case.config.learning.precision)
        if plain(label) in case.decisions.settled_labels:
            continue
        if step and guess.confidence >= step[0]:
            by_words = f", by {', '.join(words[label])}" if words[label] else ""
            sure[label] = f"learned{by_words}; right {step[1].right} times in {step[1].guessed} when tested"
        elif guess.confidence >= LIKELY and label in case.decisions.our_labels:
            sure[label] = "learned, and still likely"
    return sure


def _why_withheld(case: Case, model: Model, label: str, sure: Sequence[str]) -> str | None:
    if among([case.config.learning.ignore])(label):
        return None
    if label in model.usual_labels:
        for rival in sure:
            if model.family_of(rival) == model.family_of(label):
                return f"the repository's history points to {rival}"
    if label in case.decisions.our_labels or not model.fails_rule(label, case.config.learning.precision):
        return None
    trial = model.summary.rules[label]
    return f"people agreed with this rule on {trial.right} of {trial.guessed} issues"
