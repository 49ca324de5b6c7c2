"""Each form of statement on real releases, with the further steps that go by it."""

from dataclasses import replace

import pytest

from bot.claims.statement import UnreadableStatement, read_statement
from bot.claims.values import read_value, spells_out
from bot.repro.lab import ReproOptions
from tests.claims.stored import PROFILE, report_of


@pytest.fixture
def run(lab):
    def run(code, statement, versions=("1.0", "1.5", "2.0"), **steps):
        report = report_of("It leaks memory", f"```python\nimport tinycalc as tc\n{code}\n```")
        return lab.reproduce(replace(report, statement=statement), PROFILE, ReproOptions(versions, **steps))

    return run


@pytest.mark.parametrize(
    ("code", "statement"),
    [
        ("print('unused')\ny = tc.mean([2, 4, 6])", "assert y == 4"),
        ("y = tc.mean([2, 4, 6])\nassert y == 5", "assert y == 4"),  # the script's own states the bug
        ("print('expected 4.0')\nprint('got', tc.mean([2, 4, 6]))", "prints 4"),
        ("tc.total([1, 2])", "prints int64"),
        ("x = 1\ntc.parse('1e3')", "runs"),
        ("tc.root(-1)", "raises ValueError"),
        ("tc.reshape(-1)", "raises Exception"),
        ("tc.scale([1, 2], 2)", "no warning"),
    ],
)
def test_a_statement_decides_the_verdict_and_the_regression_test(run, code, statement):
    verdict = run(code, statement, regression_test=True, minimize=True)
    assert (verdict.verdict, verdict.claim_source, verdict.wished) == ("fixed", "stated", statement)
    assert [one.failed for one in verdict.runs] == [True, True, False]
    assert (verdict.test.fails_on, verdict.test.passes_on) == ("1.5", "2.0")
    assert "unused" not in (verdict.minimized or "") and "x = 1" not in (verdict.minimized or "")


def test_an_error_that_the_runtime_has_no_part_in_is_neither_the_named_one_nor_offered(lab):
    code = "import tinycalc as tc\nshape = Path([[0, 1]])\ntc.mean(shape)"
    report = report_of("mean raises TypeError", f"I get a TypeError.\n```python\n{code}\n```")
    verdict = lab.reproduce(report, PROFILE, ReproOptions(("1.0", "2.0")))
    assert verdict.verdict == "cannot-run"
    assert "runs" not in verdict.likely_statements


def test_what_is_observed_against_a_statement_is_what_the_newest_release_does(run):
    verdict = run("print(tc.parse('1e3') + 1)", "prints 1000")
    assert (verdict.verdict, verdict.observed) == ("reproduced", "1001.0")
    assert verdict.runs[0].exception


@pytest.mark.parametrize(
    ("code", "statement", "wanted"),
    [
        ("print(tc.mean([2, 4, 6]))", "runs", "not-reproduced"),
        ("tc.mean([2, 4, 6])", "assert z == 4", "script-error"),
        ("y = tc.mean([2, 4, 6])\nraise SystemExit(0)", "assert y == 4", "call-not-reached"),
        ("tc.root(open('missing'))", "raises Exception", "needs-file"),
        ("tc.no_such_call()", "runs", "missing-api"),
        ("tc([2, 4, 6])", "runs", "missing-api"),
        ("shape = Path([[0, 1]])\ntc.mean(shape)", "runs", "script-error"),  # another Path than pathlib's
        ("y = tc.mean([2, 4, 6])\nz = y\nlen(z)", "runs", "reproduced"),
        ("y = tc.mean([2, 4, 6])", "prints 4.0", "nothing-to-check"),
        ("tc.mean([2, 4, 6])", "no leak", "leak-not-measured"),
        ("for _ in range(3000):\n    y = tc.mean([2, 4, 6])", "no leak", "not-reproduced"),
        ("for _ in range(3000):\n    y = tc.ctypes.CDLL(None).malloc(9000)", "no leak", "reproduced"),
    ],
)
def test_a_statement_is_no_all_clear_for_a_script_that_did_not_get_there(run, code, statement, wanted):
    verdict = run(code, statement, ("1.0", "2.0"))
    assert (verdict.reason or verdict.verdict) == wanted


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("Runs.", "runs"),
        ("`raises a tf.errors.InvalidArgumentError`", "raises InvalidArgumentError"),
        ("print: `[1, 2]`", "prints [1, 2]"),
        ("NO\xa0 warnings", "no warning"),
        ("no leaks", "no leak"),
        ("assert(y == 4)", "assert (y == 4)"),
    ],
)
def test_a_statement_as_people_type_it(typed, read):
    assert str(read_statement(typed)) == read


@pytest.mark.parametrize(
    "typed", ["runs fast", "raises an error", "prints", "assert", "assert x\nimport os", "4.0"]
)
def test_anything_else_is_refused(typed):
    with pytest.raises(UnreadableStatement):
        read_statement(typed)


@pytest.mark.parametrize(
    ("printed", "stated", "is_met"),
    [
        ("4.0", "4", True),
        ("4", "4.0", False),
        ("0.30000000000000004", "0.3", False),
        ("0.33333334", "0.333", True),
        ("0.0", "-0.0", False),
        ("tf.Tensor([1. 2.], shape=(2,), dtype=float32)", "[1.0, 2.0]", True),
        ("[4.0, 5.0]", "4.0", False),
        ("The mean is 4.0 for 3 values", "4.0", True),
        ("The mean is 4 for 3 values", "4.0", False),
        ("The mean is 4.0 for 3 values", "mean is 4", True),
        ("mean: tf.Tensor([1. 2.], shape=(2,), dtype=float32)", "mean [1.0, 2.0]", True),
        ("total: 4.0", "mean: 4.0", False),
        ("an 8-hour day", "an 8-hour day", True),
        ("'an 8-hour day'", "an 8-hour day", True),
        ("a 8-hour day", "an 8-hour day", False),
        ("a 8-hour day for an ox", "an 8-hour day", False),
        ("chapter 8", "Chapter 8", False),
        ("two words", "'two words'", True),
        ("['two words']", '["two words"]', True),
        ("['two  words']", "['two words']", False),
        ("'word '", "'word'", False),
        ("Tensor(1, dtype=int64)", "int64", True),
        ("It is an 8-hour day.", "an 8-hour day", True),
        ("{'a': 1, 'b': 2}", "{'b':2, 'a':1}", True),
        ("1.2.3-alpha.0", "1.2.3-alpha", False),
        ("1.0st", "1st", False),
        ("-x", "x", False),
        ("a b", "a, b", False),
    ],
)
def test_when_a_printed_value_is_the_stated_one(printed, stated, is_met):
    assert spells_out(read_value(printed), read_value(stated)) == is_met
