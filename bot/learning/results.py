"""What a model's test showed, as JSON."""

from typing import Any

from bot.learning.model import Model, Tally, Target


def results_of(model: Model, precision: float) -> dict[str, Any]:
    summary = model.summary
    return {
        "issues": summary.issues,
        "precision": precision,
        "families": [
            {
                "family": group.targets[0].family if group.is_usual else "other labels",
                "tested": group.tested,
                "first_suggestion_right": group.first_right / group.tested if group.is_usual else None,
                "labels": [
                    _label(target, precision) for target in sorted(group.targets, key=lambda one: -one.uses)
                ],
            }
            for group in summary.groups
            if not group.of_owners
        ],
        "rules_stopped": [
            {"label": label, **tally.model_dump()}
            for label, tally in summary.rules.items()
            if model.fails_rule(label, precision)
        ],
        "left_alone": [label for label in summary.labels if not model.has_learned(label)],
        "routes": {
            label: {"labelled": [label], "assignees": people} for label, people in summary.routes.items()
        },
    }


def _label(target: Target, precision: float) -> dict[str, Any]:
    """The figures are of the guesses that would be applied or, if none would, of all that are likely."""
    step = target.threshold(precision)
    _, tally = step or (target.steps[0] if target.steps else (0, Tally()))
    return {
        "label": target.name,
        "issues": target.uses,
        "applied": step is not None,
        "precision": tally.precision,
        "coverage": tally.right / target.tested_uses if target.tested_uses else None,
    }
