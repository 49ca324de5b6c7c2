"""What was learned of one repository, and the guesses that it makes. It needs only NumPy."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from bot.learning.families import bare_name, prefix_of
from bot.learning.features import Features, Floats, Vocabulary, keys_of, places_in, words_in

FORMAT = 3  # a model of another format is passed over, and learned again
WEIGHT_STEP = 2**-13  # whole numbers are as small as half-precision floats, and far quicker to convert
_BENEFIT_OF_DOUBT = 2  # issues
_MOST_WORDS = 5
_LEAST_RARITY = 2.2  # a word in more than three reports in ten explains nothing


class Tally(BaseModel):
    """How often a label was guessed in the test, and how often people agreed."""

    guessed: int = 0
    right: int = 0

    @property
    def precision(self) -> float | None:
        return self.right / self.guessed if self.guessed else None

    def shows(self, precision: float) -> bool:
        """Half a miss is added, so that two lucky guesses show nothing."""
        return self.right >= precision * (self.guessed + 0.5)


class Target(BaseModel):
    """A label, or a person to whom issues are assigned."""

    name: str
    family: str
    uses: int
    tested_uses: int
    steps: list[tuple[float, Tally]]  # confidences in rising order, each with the test of all from there up

    def threshold(self, precision: float) -> tuple[float, Tally] | None:
        """The least confidence at which it may be applied, and the test from there up.

        No single guess may risk over twice the misses allowed, or the surest would carry poor ones along.
        """
        least = round(2 * precision - 1, 2)
        return next((step for step in self.steps if step[0] >= least and step[1].shows(precision)), None)


class Group(BaseModel):
    """Targets that were learned from the same issues."""

    targets: list[Target]
    is_usual: bool  # one family, of which most issues have a label
    of_owners: bool
    issues: int
    tested: int
    first_right: int  # the tested issues whose best guess was right
    calibration: list[float]  # the weights of `evidence`, and then the intercept


class Summary(BaseModel):
    issues: int
    labels: tuple[str, ...]  # all that people use
    groups: list[Group]
    rules: dict[str, Tally]  # for each label that the rules guess
    routes: dict[str, list[str]]  # the people who take most of a label's issues
    stop_words: tuple[str, ...]  # never shown as a reason
    nightly_habit: str | None  # how people name the version of a nightly


@dataclass(frozen=True)
class Guess:
    target: Target
    confidence: float
    column: int


class Names:
    """Tells which labels the rules guessed, and which a report names. That helps most where examples are few."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        words = [words_in(bare_name(name)) or [b""] for name in names]
        self._starts = np.cumsum([0, *map(len, words)])[:-1]
        flat = [word for some in words for word in some]
        self._keys = np.stack([keys_of(part, flat) for part in ("title", "prose", "code")])

    def signs(self, features: Features) -> Floats:
        has_word = places_in(features.keys, self._keys)[1]
        title, prose, code = np.logical_and.reduceat(has_word, self._starts, axis=1)
        guessed = [name in features.guesses for name in self._names]
        return np.stack([guessed, title, prose | code], axis=-1).astype(np.float32)


def evidence(scores: Floats, signs: Floats) -> Floats:
    """For each target: its score, its lead over the best of the others, and its signs."""
    ranked = np.sort(np.concatenate([scores, np.zeros_like(scores[..., :1])], axis=-1))
    best, second = ranked[..., -1:], ranked[..., -2:-1]
    lead = scores - np.where(scores == best, second, best)
    # Scaled to the signs, since the calibration penalises all weights alike.
    return np.concatenate([3 * np.stack([scores, lead], axis=-1), signs], axis=-1)


def confidences(found: Floats, calibration: Sequence[float]) -> NDArray[np.float64]:
    return np.asarray(0.5 + 0.5 * np.tanh((found @ np.array(calibration[:-1]) + calibration[-1]) / 2))


@dataclass(frozen=True, eq=False)
class Model:
    summary: Summary
    vocabulary: Vocabulary
    weights: NDArray[np.int16]  # terms by targets, in the order of the groups, in units of WEIGHT_STEP
    intercepts: Floats

    def guess(self, features: Features, least: float) -> tuple[list[Guess], list[Guess]]:
        """The labels and the owners of at least that confidence, and each usual family's best. Best first."""
        columns, values = self.vocabulary.vector(features)
        scores = values @ self.weights[columns].astype(np.float32) * WEIGHT_STEP + self.intercepts
        labels: list[Guess] = []
        owners: list[Guess] = []
        start = 0
        for group, names in zip(self.summary.groups, self._names, strict=True):
            own = scores[start : start + len(group.targets)]
            sure = confidences(evidence(own, names.signs(features)), group.calibration)
            for place in np.flatnonzero(sure >= (min(least, sure.max()) if group.is_usual else least)):
                guess = Guess(group.targets[place], float(sure[place]), start + int(place))
                (owners if group.of_owners else labels).append(guess)
            start += len(group.targets)
        for guesses in (labels, owners):
            guesses.sort(key=lambda guess: -guess.confidence)
        return labels, owners

    def telling_words(self, words: dict[str, list[bytes]], guesses: Sequence[Guess]) -> list[tuple[str, ...]]:
        """For each guess, the report's words that weigh most for it."""
        distinct = {part: list(dict.fromkeys(some)) for part, some in words.items()}
        flat = [word for some in distinct.values() for word in some]
        keys = np.concatenate([keys_of(part, some) for part, some in distinct.items()])
        shares = np.concatenate([np.full(len(some), len(some)) for some in distinct.values()]) ** -0.5
        columns, is_known = places_in(self.vocabulary.keys, keys)
        rarity = self.vocabulary.rarity[columns]
        shares *= rarity * is_known * (rarity >= _LEAST_RARITY)
        found = []
        for guess in guesses:
            weights = shares * self.weights[columns, guess.column]
            best = (flat[place] for place in np.argsort(-weights)[: 4 * _MOST_WORDS] if weights[place] > 0)
            readable = (word.decode() for word in best if len(word) > 2 and not word.isdigit())
            readable = (word for word in readable if word not in self._stop_words)
            found.append(tuple(dict.fromkeys(readable))[:_MOST_WORDS])
        return found

    def fails_rule(self, label: str, precision: float) -> bool:
        """Whether the rules should stop guessing this label.

        Where the model chooses in its family, they must be as precise as it. Elsewhere they stand until
        people clearly go without it more often than not.
        """
        tally = self.summary.rules.get(label)
        if tally is None:
            return False
        if label in self.usual_labels:
            return tally.right < precision * tally.guessed
        return tally.right + _BENEFIT_OF_DOUBT < tally.guessed / 2

    def has_learned(self, label: str) -> bool:
        return label in self._families

    def family_of(self, label: str) -> str:
        return self._families.get(label) or prefix_of(label) or label

    @cached_property
    def usual_labels(self) -> frozenset[str]:
        """Those of the families of which most issues have one, with the rare ones that were not learned."""
        groups = (group for group in self.summary.groups if group.is_usual)
        families = {group.targets[0].family for group in groups}
        return frozenset(label for label in self.summary.labels if self.family_of(label) in families)

    @cached_property
    def _families(self) -> dict[str, str]:
        groups = (group for group in self.summary.groups if not group.of_owners)
        return {target.name: target.family for group in groups for target in group.targets}

    @cached_property
    def _stop_words(self) -> frozenset[str]:
        return frozenset(self.summary.stop_words)

    @cached_property
    def _names(self) -> list[Names]:
        return [Names([target.name for target in group.targets]) for group in self.summary.groups]

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez(
            file,
            summary=np.frombuffer(self.summary.model_dump_json().encode(), np.uint8),
            keys=self.vocabulary.keys,
            rarity=self.vocabulary.rarity,
            weights=self.weights,
            intercepts=self.intercepts,
        )
        return file.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
            summary = Summary.model_validate_json(arrays["summary"].tobytes())
            vocabulary = Vocabulary(arrays["keys"], arrays["rarity"])
            return cls(summary, vocabulary, arrays["weights"], arrays["intercepts"])
