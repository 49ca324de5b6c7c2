"""Fits a Model to past issues, and tests it and the rules on the newest of them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.linear_model import LogisticRegression

from bot.learning import ridge
from bot.learning.examples import LEAST_ISSUES, Example
from bot.learning.families import find_families, is_left_to_people
from bot.learning.features import PARTS, Floats, Vocabulary, parts_of
from bot.learning.model import WEIGHT_STEP, Group, Model, Names, Summary, Tally, Target, confidences, evidence

_MOST_ISSUES = 8000  # for one family: memory grows with the square of this
_MOST_TESTED = 1500  # of the newest issues, on which a model is tested
_LEAST_USES = 3  # of a label or an owner, for it to be learned
_MOST_LABELS, _MOST_OWNERS = 250, 50
_MOST_TERMS = 15_000  # in each part
_USUAL_SHARE = 0.6
_STEPS = [step / 100 for step in range(50, 100)]
_ROUTE_ISSUES, _LEAST_ROUTE_ISSUES, _LEAST_ROUTE_SHARE = 50, 5, 0.25


@dataclass(frozen=True)
class _Task:
    """Targets, each with its family, and the issues that have an answer for them."""

    families: dict[str, str]
    taught: dict[int, frozenset[str]]  # by the issue's place
    only_tested: dict[int, frozenset[str]]
    is_usual: bool = False
    of_owners: bool = False


def train(examples: Sequence[Example], ignored: Collection[str] = ()) -> Model:
    """The examples are oldest first."""
    uses = Counter(label for example in examples for label in sorted(example.labels))
    learnable = [
        label for label, count in uses.most_common() if count >= _LEAST_USES and label not in ignored
    ]
    learnable = [label for label in learnable if not is_left_to_people(label)][:_MOST_LABELS]
    families = find_families(learnable, [one.labels | one.kept for one in examples])
    tasks = [*_label_tasks(examples, families), _owner_task(examples)]
    vocabulary = _vocabulary(examples)
    vectors = _vectors(examples, vocabulary)
    learned = [one for task in tasks if (one := _learn(task, examples, vectors))]
    summary = Summary(
        issues=len(examples),
        labels=tuple(sorted({label for one in examples for label in one.labels | one.kept})),
        groups=[group for group, _, _ in learned],
        rules=_test_rules(examples, [task for task in tasks if task.is_usual], ignored),
        routes=_routes(examples, learnable),
        stop_words=tuple(sorted(ENGLISH_STOP_WORDS)),
        nightly_habit=_nightly_habit(examples),
    )
    weights = [np.zeros((len(vocabulary.keys), 0), np.int16), *(weights for _, weights, _ in learned)]
    intercepts = [np.zeros(0, np.float32), *(intercepts for _, _, intercepts in learned)]
    return Model(summary, vocabulary, np.concatenate(weights, axis=1), np.concatenate(intercepts))


def _label_tasks(examples: Sequence[Example], families: dict[str, str]) -> Iterator[_Task]:
    """Where most issues have a label of a family, one that has none is unfinished, and says nothing of it."""
    labelled = dict(enumerate(examples))
    members: defaultdict[str, set[str]] = defaultdict(set)
    for label, family in families.items():
        members[family].add(label)
    occasional = dict(families)
    for labels in members.values():
        having = {place: one for place, one in labelled.items() if labels & (one.labels | one.kept)}
        if len(labels) > 1 and len(having) >= _USUAL_SHARE * len(labelled):
            having |= {place: one for place, one in labelled.items() if labels & one.removed}
            yield _task({label: occasional.pop(label) for label in sorted(labels)}, having, is_usual=True)
    yield _task(occasional, labelled, is_usual=False)


def _task(families: dict[str, str], examples: dict[int, Example], *, is_usual: bool) -> _Task:
    taught, only_tested = {}, {}
    for place, example in sorted(examples.items()):
        if example.kept.isdisjoint(families):
            taught[place] = example.labels
        else:
            only_tested[place] = example.labels | example.kept
    return _Task(families, taught, only_tested, is_usual)


def _owner_task(examples: Sequence[Example]) -> _Task:
    """Only people who still take issues: those of the newest tested ones."""
    assigned = {place: example.owners for place, example in enumerate(examples) if example.owners}
    uses = Counter(login for owners in list(assigned.values())[-_MOST_TESTED:] for login in sorted(owners))
    people = [login for login, count in uses.most_common(_MOST_OWNERS) if count >= _LEAST_USES]
    return _Task(dict.fromkeys(people, "owners"), assigned, {}, of_owners=True)


def _vocabulary(examples: Sequence[Example]) -> Vocabulary:
    keys, issues = np.unique(np.concatenate([one.features.keys for one in examples]), return_counts=True)
    chosen = []
    for part in range(len(PARTS)):
        shared = np.flatnonzero((parts_of(keys) == part) & (issues > 1))
        chosen.append(shared[np.argsort(-issues[shared], kind="stable")[:_MOST_TERMS]])
    places = np.sort(np.concatenate(chosen))
    rarity = np.log((1 + len(examples)) / (1 + issues[places])) + 1
    return Vocabulary(keys[places], rarity.astype(np.float32))


def _vectors(examples: Sequence[Example], vocabulary: Vocabulary) -> sparse.csr_array:
    columns, values = zip(*(vocabulary.vector(one.features) for one in examples), strict=True)
    starts = np.cumsum([0, *map(len, columns)], dtype=np.int32)
    arrays = (np.concatenate(values), np.concatenate(columns, dtype=np.int32), starts)
    return sparse.csr_array(arrays, shape=(len(examples), len(vocabulary.keys)))


def _learn(
    task: _Task, examples: Sequence[Example], vectors: sparse.csr_array
) -> tuple[Group, NDArray[np.int16], Floats] | None:
    names, rows = list(task.families), list(task.taught)[-_MOST_ISSUES:]
    if not names or len(rows) < LEAST_ISSUES:
        return None
    answers = task.taught | task.only_tested
    tested = sorted(answers)[-_MOST_TESTED:]
    held_out = [place for place in tested if place in task.taught]
    unseen = [place for place in tested if place in task.only_tested]

    def table(places: list[int]) -> Floats:
        return np.array([[name in answers[place] for name in names] for place in places], np.float32)

    targets, truth = table(rows), table(held_out + unseen)
    if truth.min() == truth.max():  # there is nothing to tell apart
        return None
    fit = ridge.fit(vectors[rows], targets, max(len(held_out), 1))
    scores = np.concatenate([fit.held_out[: len(held_out)], vectors[unseen] @ fit.weights + fit.intercepts])
    signs = Names(names).signs
    found = evidence(scores, np.array([signs(examples[place].features) for place in held_out + unseen]))
    regression = LogisticRegression().fit(found.reshape(truth.size, -1).astype(np.float64), truth.ravel())
    calibration = [*regression.coef_[0], regression.intercept_[0]]
    sure = confidences(found, calibration)
    group = Group(
        targets=[
            Target(
                name=name,
                family=task.families[name],
                uses=int(targets[:, column].sum()),
                tested_uses=int(truth[:, column].sum()),
                steps=list(_steps(sure[:, column], truth[:, column])),
            )
            for column, name in enumerate(names)
        ],
        is_usual=task.is_usual,
        of_owners=task.of_owners,
        issues=len(rows),
        tested=len(tested),
        first_right=int(truth[np.arange(len(truth)), sure.argmax(axis=1)].sum()),
        calibration=calibration,
    )
    steps = np.rint(fit.weights / WEIGHT_STEP).clip(-(2**15), 2**15 - 1)
    return group, steps.astype(np.int16), fit.intercepts


def _steps(sure: NDArray[np.float64], truth: Floats) -> Iterator[tuple[float, Tally]]:
    for least in _STEPS:
        if len(guessed := truth[sure >= least]):
            yield least, Tally(guessed=len(guessed), right=int(guessed.sum()))


def _nightly_habit(examples: Sequence[Example]) -> str | None:
    habits = Counter(habit for one in examples[-_MOST_TESTED:] for habit in sorted(one.nightly_habits))
    return next((habit for habit, count in habits.most_common(1) if count >= _LEAST_USES), None)


def _test_rules(
    examples: Sequence[Example], usual: Sequence[_Task], ignored: Collection[str]
) -> dict[str, Tally]:
    answered: dict[str, frozenset[int]] = {}
    for task in usual:
        answered |= dict.fromkeys(task.families, frozenset(task.taught | task.only_tested))
    tallies: defaultdict[str, Tally] = defaultdict(Tally)
    for place, example in list(enumerate(examples))[-_MOST_TESTED:]:
        for label in example.features.guesses:
            if label not in ignored and (label not in answered or place in answered[label]):
                tallies[label].guessed += 1
                tallies[label].right += label in example.labels | example.kept
    return dict(sorted(tallies.items()))


def _routes(examples: Sequence[Example], labels: Sequence[str]) -> dict[str, list[str]]:
    """Someone who takes as much of every label is a first responder, and no owner of this one."""
    assigned = [example for example in examples if example.owners][-_MOST_TESTED:]
    overall = Counter(login for example in assigned for login in example.owners)
    routes = {}
    for label in labels:
        having = [example for example in assigned if label in example.labels | example.kept]
        newest = having[-_ROUTE_ISSUES:]
        taken = Counter(login for example in newest for login in sorted(example.owners))
        people = []
        for login, count in taken.most_common(3):
            others = overall[login] - sum(login in example.owners for example in having)
            elsewhere = others / (len(assigned) - len(having)) if len(having) < len(assigned) else 1
            if count >= _LEAST_ROUTE_ISSUES and count / len(newest) >= max(_LEAST_ROUTE_SHARE, 2 * elsewhere):
                people.append(login)
        if people:
            routes[label] = people
    return routes
