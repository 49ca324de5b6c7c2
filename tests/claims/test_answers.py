"""Stored Records, and the verdict that each report should get from them."""

from dataclasses import replace

import pytest

from bot.comments.verdict import headline, render_verdict
from tests.claims.stored import REPORTS, answer, judged, report_of

USUAL = {"1.0 1.1": "reproduced", "1.0 1.5": "output-changed", "1.0 2.0": "fixed"}


def report(name):
    return report_of(REPORTS[name]["title"], REPORTS[name]["body"])


@pytest.mark.parametrize("name", REPORTS)
def test_each_report_gets_its_answers(name):
    wanted = REPORTS[name].get("answers", USUAL)
    assert {releases: answer(report(name), str(releases)) for releases in wanted} == wanted


@pytest.mark.parametrize("name", [name for name, case in REPORTS.items() if "answers" not in case])
def test_without_the_reported_release_nothing_false_is_said(name):
    assert answer(report(name), "0.9 1.1") in {"reproduced", "no-anchor", "output-changed"}
    assert answer(report(name), "2.0") not in {"reproduced", "fixed", "not-reproduced"}


@pytest.mark.parametrize(
    ("name", "releases", "wanted"),
    [
        ("assert-device", "1.0 2.0+1.0", "output-changed"),
        ("assert-device", "1.0+2.0 2.0+1.0", "reproduced"),
        ("traceback", "1.0 2.0+1.0", "reproduced"),
    ],
)
def test_a_check_that_always_failed_and_now_fails_at_times_proves_nothing(name, releases, wanted):
    assert answer(report(name), releases) == wanted


def test_a_verdict_says_what_was_observed_and_wished_and_where_builds_first_differ():
    verdict = judged(report("healthy-part"), "1.0 1.1 2.0")
    assert (verdict.anchor, verdict.observed, verdict.wished) == ("1.0", "mean 5.0", "4.0")
    assert verdict.difference.model_dump() == {
        "line": 3,
        "code": "print('mean', tc.mean([2, 4, 6]))",
        "before": "1.1",
        "after": "2.0",
        "was": "mean 5.0",
        "now": "mean 4.0",
        "later": None,
    }


def test_where_an_error_has_gone_the_comment_shows_what_came_in_its_place():
    comment = render_verdict(judged(report("an-error-gives-way-to-none"), "1.0 2.0"))
    assert "- 2.0: `(nothing, and later) None`" in comment


def test_a_wished_number_is_offered_where_an_error_kept_it_from_being_printed():
    verdict = judged(report("a-round-trip-gives-other-words"), "1.0 2.0")
    assert verdict.likely_statements == ["prints 1234.5", "runs"]


def test_half_of_two_wished_errors_is_not_offered_as_a_statement():
    assert judged(report("one-of-two-calls-now-raises"), "1.0 2.0").likely_statements == []
    assert judged(report("both-calls-now-raise"), "1.0 2.0").likely_statements == ["raises ValueError"]


@pytest.mark.parametrize(
    ("name", "wanted"), [("one-of-two-calls-now-raises", "more-to-check"), ("both-calls-now-raise", "fixed")]
)
def test_a_stated_error_is_no_fix_while_a_later_call_raises_none(name, wanted):
    assert answer(replace(report(name), statement="raises ValueError"), "1.0 2.0") == wanted


@pytest.mark.parametrize("releases", ["1.0 1.1", "0.9 1.0 1.1"])
def test_an_error_that_the_reporter_got_does_not_meet_a_statement_for_an_earlier_call(releases):
    stated = replace(report("a-later-call-refuses-what-an-earlier-one-made"), statement="raises ValueError")
    assert answer(stated, releases) == "more-to-check"


def test_a_statement_that_every_release_meets_is_said_to_be_met():
    verdict = judged(replace(report("instead-of"), statement="runs"), "1.0 1.1")
    assert headline(verdict) == "Not reproduced: the script does as stated on 1.0 and 1.1."
