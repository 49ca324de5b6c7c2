"""What there is to learn from one past issue that people have looked at."""

from dataclasses import dataclass

from bot.learning.features import Features

LEAST_ISSUES = 50  # for a model, and for each family in it
MOST_EXAMPLES = 10_000  # the newest; older habits are seldom still the project's


@dataclass(frozen=True)
class Example:
    features: Features
    labels: frozenset[str]  # those that people gave it
    kept: frozenset[str] = frozenset()  # Reprobot's, left on by people. They only test a model.
    removed: frozenset[str] = frozenset()  # Reprobot's, taken off by people
    owners: frozenset[str] = frozenset()  # assigned by people
    nightly_habits: frozenset[str] = frozenset()  # of a report on a nightly: how people named its version
