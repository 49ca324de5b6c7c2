"""Which trial to make next, until chance alone would give a false all-clear less than once in 1,000."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from bot.claims.reading import Reading
from bot.claims.record import Record
from bot.claims.seen import FRESH_TRIALS_AGAINST_FORKS, Seen, ending_of
from bot.claims.verdict import Judgement, Tried

_RISK = 6e-4  # for each of the two parts of `clean_trials_needed`, which together stay under one in 1,000
_FAILURES_WANTED = 5  # fewer say too little of how often the fault shows
_MOST_IMPORTS = 5  # of one build, since each stays in memory
MOST_TRIALS = 200  # on one build


@dataclass(frozen=True)
class NextTrial:
    build: int
    origin: int | None = None  # which of the build's imports to fork, or else it is a fresh process


def next_trial(
    reading: Reading, builds: Sequence[Tried], judgement: Judgement, *, always_confirm: bool = False
) -> NextTrial | None:
    """Forks of one import share the order of every set. So those that agree count as one trial.

    A failure is confirmed in a fresh process, unless the report quotes it and we need not `always_confirm`.
    """
    rulings, seen = judgement.rulings, {at: one.seen for at, one in enumerate(builds) if one.seen}
    failing = {at: ruling.symptom for at, ruling in enumerate(rulings) if ruling.symptom}
    clear = [at for at, ruling in enumerate(rulings) if ruling.is_clear]

    def lacks_fresh(at: int, wanted: int = 1) -> bool:
        return sum(record.fresh for record in seen[at].tried) < wanted

    if failing and (always_confirm or not failing[max(failing)].quoted):
        last = max(failing)
        is_of_forks = not (any(record.fresh for record in failing[last].records) or _forks_differ(seen[last]))
        if lacks_fresh(last, FRESH_TRIALS_AGAINST_FORKS if is_of_forks else 1):
            return NextTrial(last)
    if judgement.verdict == "fixed" and not failing[last := max(failing)].leak:  # measured over many turns
        trials = [record in failing[at].records for at in failing for record in _independent(seen[at])]
        is_costly = failing[last].kind in {"hang", "out-of-memory"}
        by_chance = _forks_differ(seen[last])
        in_forks = any(not record.fresh for record in failing[last].records)

        def another(at: int) -> NextTrial:
            """A further import serves other reports too, which a fresh process cannot."""
            origins = len({record.origin for record in seen[at].tried if not record.fresh})
            return NextTrial(
                at, 0 if by_chance else origins if in_forks and 0 < origins < _MOST_IMPORTS else None
            )

        if sum(trials) < _FAILURES_WANTED and not is_costly:
            return another(last)
        if lacks_fresh(clear[-1]):
            return NextTrial(clear[-1])
        done = len(seen[clear[-1]].records if by_chance else _independent(seen[clear[-1]]))
        if done < clean_trials_needed(max(sum(trials), 1), max(len(trials), 1)):
            return another(clear[-1])
    if judgement.verdict == "not-reproduced" and set(reading.fatal) - {"leak"}:
        at = clear[-1] if judgement.anchor is None else judgement.anchor
        if len(_independent(seen[at])) < FRESH_TRIALS_AGAINST_FORKS:
            return NextTrial(at)
    # Some faults come only as the interpreter exits, and some noise only with another import.
    deciding = clear[-1:] if judgement.verdict != "reproduced" else []
    if judgement.reason == "output-changed" and judgement.anchor is not None:
        deciding += [judgement.anchor, max(seen)]
    return next((NextTrial(at) for at in deciding if seen[at].record.survived and lacks_fresh(at)), None)


def clean_trials_needed(hits: int, trials: int) -> int:
    """Those for a steady fault, and more for each miss. The true rate may be any, and lower than it looked."""
    few = min(hits, _FAILURES_WANTED)
    # For each count, this takes the rate that is likeliest to mislead.
    steady = next(n for n in count(1) if (few / (few + n)) ** few * (n / (few + n)) ** n < _RISK)
    return steady + math.ceil((trials - hits) * (math.pow(_RISK, -1 / hits) - 1))


def _forks_differ(seen: Seen) -> bool:
    """Whether those of one import end in several ways."""
    forks = [record for record in seen.records if not record.fresh]
    return len({(one.origin, ending_of(one)) for one in forks}) > len({one.origin for one in forks})


def _independent(seen: Seen) -> list[Record]:
    forks = [record for record in seen.records if not record.fresh]
    firsts = {record.origin: record for record in reversed(forks)}
    return [
        *(forks if _forks_differ(seen) else firsts.values()),
        *(record for record in seen.records if record.fresh),
    ]
