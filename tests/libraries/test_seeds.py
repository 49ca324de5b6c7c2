"""A fault that needs a picked seed gets no all-clear from that seed alone."""

import pytest

from tests.libraries.test_repairs import WRONG, fenced

CALL = "print(abacus.halve(8))"
FIXED_SEED = f"random.seed(13441)\n{CALL}"


def report(code, words):
    return fenced(f"import random\nimport abacus\n{code}", f"{WRONG} {words}")


@pytest.mark.parametrize(
    ("code", "words", "wanted"),
    [
        (FIXED_SEED, "It happens for some seeds.", "one-seed"),
        (FIXED_SEED, "I saw it on a single random seed.", "one-seed"),
        (FIXED_SEED, "Other `random_state` values are fine.", "one-seed"),
        (FIXED_SEED, "It only happens with seed 13441.", "one-seed"),
        (FIXED_SEED, "The fault is seed-dependent.", "one-seed"),
        (f"bad_seed = 7\nrandom.seed(bad_seed)\n{CALL}", "", "one-seed"),
        (f"random.seed(7)  # an unlucky seed\n{CALL}", "", "one-seed"),
        (FIXED_SEED, "I set a seed so that you can repeat it.", "fixed"),
        (f"for seed in range(50):\n    random.seed(seed)\n{CALL}", "It happens for some seeds.", "fixed"),
    ],
)
def test_a_clean_run_of_a_picked_seed_proves_no_fix(judge, code, words, wanted):
    verdict = judge(report(code, words))
    assert (verdict.reason or verdict.verdict, verdict.runs[0].failed) == (wanted, True)


@pytest.mark.parametrize(
    ("words", "wanted"), [("It happens for some seeds.", "one-seed"), ("", "not-reproduced")]
)
def test_nor_does_it_prove_that_the_reported_release_is_well(judge, words, wanted):
    verdict = judge(report(FIXED_SEED, words), on="2.0", version="abacus 2.0")
    assert (verdict.reason or verdict.verdict) == wanted


def test_a_picked_seed_that_still_fails_is_reproduced(judge):
    assert judge(report(FIXED_SEED, "It happens for some seeds."), on="1.0").verdict == "reproduced"
