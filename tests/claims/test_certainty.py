"""How often chance alone gives `fixed` for a fault that both releases have."""

from math import comb

import pytest

from bot.claims.certainty import MOST_TRIALS, clean_trials_needed


def chance_of_a_false_fix(rate, failures, at_first):
    """The old release gets `at_first` trials, and then more until it has failed so many times."""
    ways = {(hits, at_first): comb(at_first, hits) for hits in range(failures, at_first + 1)}
    ways |= {
        (failures, trials): comb(trials - 1, failures - 1)
        for trials in range(max(at_first + 1, failures), MOST_TRIALS)
    }
    return sum(
        count * rate**hits * (1 - rate) ** (trials - hits + clean_trials_needed(hits, trials))
        for (hits, trials), count in ways.items()
    )


@pytest.mark.parametrize("failures", [2, 5])
@pytest.mark.parametrize("at_first", [1, 3, 20, 40])
def test_it_is_under_one_in_a_thousand_at_any_rate(failures, at_first):
    assert max(chance_of_a_false_fix(share / 100, failures, at_first) for share in range(1, 100)) < 0.001


def test_a_steady_fault_takes_six_clean_trials():
    assert clean_trials_needed(5, 5) == 6
