"""Compares what a trial printed with what the report quotes, by values and not by formatting."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from bot.config.profile import Profile
from bot.reports.claims.model import Claims
from bot.reports.values import Printed, distance, printed_in, read_printed
from bot.repro.checks.base import Sample
from bot.trials.trial import Trial

_MOST_PRINTS = 150
_LAST_DIGITS = 1e-5  # what another CPU or library changes in a 32-bit float
_SAME_MAGNITUDE = 0.8  # one number is at least a fifth of the other
_DIFFERENCE = frozenset({"diff", "difference", "max_diff", "error", "mae", "mse", "discrepancy"})
_SIMILAR_LABELS = 0.5
_NOT_FINITE = re.compile(r"(?i)\b(nan|inf)")


@dataclass
class Comparison:
    same: list[Printed] = field(default_factory=list)  # ours, as quoted
    changed: list[tuple[Printed, Printed]] = field(default_factory=list)  # ours, and the quoted one
    missing: list[Printed] = field(default_factory=list)  # quoted, the script's own, and not printed
    unmentioned: bool = False  # the report mentions a wrong value, and others were printed
    shows_it: bool = False

    @property
    def differs(self) -> bool:
        return bool(self.changed or self.missing or self.unmentioned)


def prints_of(trial: Trial) -> list[Printed]:
    """The first and the last, and nothing of a traceback."""
    output = (
        trial.output.rpartition("Traceback (most recent call last)")[0] if trial.exception else trial.output
    )
    prints = printed_in(output)
    half = _MOST_PRINTS // 2
    return prints if len(prints) <= _MOST_PRINTS else [*prints[:half], *prints[-half:]]


def random_in(sample: Sample) -> Callable[[Printed], bool]:
    """Tells a print that differs between trials of one build."""
    repeats = [{(one.label, one.values) for one in prints_of(trial)} for trial in sample.repeats]
    steady = set.intersection(*repeats) if repeats else set()
    labels = {label for prints in repeats for label, _ in prints - steady}
    return lambda printed: printed.label in labels and (printed.label, printed.values) not in steady


def apart(one: Printed, other: Printed) -> float:
    """Shapes count where both show one, since an array of NumPy's shows none."""
    if one.shapes and other.shapes and one.shapes != other.shapes:
        return math.inf
    return distance(one.values, other.values)


def is_a_difference(printed: Printed) -> bool:
    """Such as `max diff: 0.3`, whose size is the point, and whose digits change with the input."""
    return len(printed.values) == 1 and "." in printed.values[0] and not _DIFFERENCE.isdisjoint(printed.label)


def compare(sample: Sample, claims: Claims, profile: Profile) -> Comparison:
    if sample.trial.outcome not in {"ok", "exception"}:
        return Comparison()
    ours = prints_of(sample.trial)
    every = [one for quote in claims.outputs for one in printed_in(quote.text)]

    def is_same(mine: Printed, quoted: Printed) -> bool:
        """The last digits may differ, unless they are the point, or another quoted value is nearer."""
        gap = apart(mine, quoted)
        if is_a_difference(quoted) and gap < _SAME_MAGNITUDE:
            return True
        if gap == 0 or gap > _LAST_DIGITS or claims.precision or "." not in "".join(quoted.values):
            return gap == 0
        return all(apart(mine, other) >= gap for other in every)

    found, is_random = Comparison(), random_in(sample)
    blocks = {
        quote: _compare_block(printed_in(quote.text)[-_MOST_PRINTS:], ours, sample, is_same)
        for quote in claims.outputs
        if quote.pasted and not quote.wished
    }
    for block in blocks.values():
        found.same += block.same
        found.changed += block.changed
        found.missing += block.missing
    if not (found.same or found.changed):
        found.same = _mentioned(claims, ours, sample, profile, is_same)
        found.shows_it = bool(found.same) and sample.trial.outcome == "ok"
        mentions = any(not (quote.pasted or quote.wished) for quote in claims.outputs)
        found.unmentioned = mentions and not found.same and any(one.has_values for one in ours)
        return found
    found.changed = [(mine, quoted) for mine, quoted in found.changed if not is_random(mine)]
    is_telling = any(_is_telling(block, sample) for quote, block in blocks.items() if not quote.healthy)
    found.shows_it = is_telling and not (found.changed or found.missing)
    return found


def _is_telling(block: Comparison, sample: Sample) -> bool:
    """Where some values are random, a shape or an input that agrees is no evidence, but a `nan` or a `False` is."""
    if any(sample.script.prints_on_a_condition(one.label) for one in block.same):
        return True
    if not block.changed:
        return any(one.has_values for one in block.same)
    return any(map(_is_special, block.same)) or any(all(map(_is_special, pair)) for pair in block.changed)


def _compare_block(
    quoted: list[Printed],
    ours: list[Printed],
    sample: Sample,
    is_same: Callable[[Printed, Printed], bool],
) -> Comparison:
    found = Comparison()

    def score(theirs: Printed, mine: Printed) -> float:
        similarity = _similarity(theirs.label, mine.label)
        if not (theirs.has_values and mine.has_values):
            return 3 * (theirs.label == mine.label and theirs.has_values == mine.has_values)
        return 0 if similarity < _SIMILAR_LABELS else similarity * (3 if is_same(mine, theirs) else 1)

    pairs = _align([[score(theirs, mine) for mine in ours] for theirs in quoted])
    for at, theirs in enumerate(quoted):
        if at in pairs:
            mine = ours[pairs[at]]
            found.same.append(mine) if is_same(mine, theirs) else found.changed.append((mine, theirs))
    if not pairs and sample.trial.outcome == "ok":  # the output of another script
        return found
    seen = {(quoted[at].label, quoted[at].values) for at in pairs}  # a run may be pasted twice
    for theirs in quoted:
        is_own = (
            sample.script.prints(theirs.label) if theirs.label else "[" in theirs.text or bool(theirs.shapes)
        )
        if is_own and (theirs.label, theirs.values) not in seen:
            found.missing.append(theirs)
    return found


def _align(scores: Sequence[Sequence[float]]) -> dict[int, int]:
    """The pairs of row and column, both in order, with the highest total."""
    rows, columns = len(scores), len(scores[0]) if scores else 0
    best = [[0.0] * (columns + 1) for _ in range(rows + 1)]
    for row in reversed(range(rows)):
        for column in reversed(range(columns)):
            paired = best[row + 1][column + 1] + scores[row][column]
            best[row][column] = max(paired, best[row + 1][column], best[row][column + 1])
    pairs, row, column = {}, 0, 0
    while row < rows and column < columns:
        if scores[row][column] and best[row][column] == best[row + 1][column + 1] + scores[row][column]:
            pairs[row] = column
            row, column = row + 1, column + 1
        elif best[row][column] == best[row + 1][column]:
            row += 1
        else:
            column += 1
    return pairs


def _similarity(one: tuple[str, ...], other: tuple[str, ...]) -> float:
    return 2 * len(set(one) & set(other)) / (len(set(one)) + len(set(other))) if one or other else 1


def _is_special(printed: Printed) -> bool:
    return any(value.lstrip("-") in {"nan", "inf", "false"} for value in printed.values)


def _mentioned(
    claims: Claims,
    ours: list[Printed],
    sample: Sample,
    profile: Profile,
    is_same: Callable[[Printed, Printed], bool],
) -> list[Printed]:
    """Our prints of the wrong values that sentences and comments mention; none unless all of them were printed."""
    candidates = [one for one in ours if profile.judging.all_references.isdisjoint(one.label)]
    makes_its_own = bool(_NOT_FINITE.search(sample.script.code))

    def has(mine: Printed, quoted: Printed) -> bool:
        if not quoted.values:
            return bool(quoted.shapes) and mine.shapes == quoted.shapes
        is_one_of_them = len(quoted.values) == 1 and quoted.values[0] in {"nan", "inf"} and not makes_its_own
        return is_same(mine, quoted) or (is_one_of_them and quoted.values[0] in mine.values)

    mentions = [read_printed(quote.text) for quote in claims.outputs if not (quote.pasted or quote.wished)]
    found = [next((mine for mine in candidates if has(mine, quoted)), None) for quoted in mentions]
    return [mine for mine in found if mine] if all(found) else []


def pasted_output(claims: Claims) -> str | None:
    """The output with values that the report pastes as wrong, without its log lines."""
    blocks = (
        printed_in(quote.text)
        for quote in claims.outputs
        if quote.pasted and not (quote.wished or quote.healthy)
    )
    prints = [one for block in blocks if any(one.has_values for one in block) for one in block]
    return "\n".join(one.text for one in prints)[:4000] or None
