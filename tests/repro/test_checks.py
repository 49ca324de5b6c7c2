"""Faults that are no crash, from a report's text to its verdict. The tiny runtime has them up to 1.4.0."""

import dataclasses

import pytest

from bot.comments.verdict import headline, render_verdict
from bot.reports.read import read_report
from bot.repro.lab import ReproOptions
from tests.repro import toy

WRONG = "The result is wrong."
DIFFERS = "The two results are inconsistent."


@pytest.fixture
def check(toy_lab):
    def check(source, says, output="", *, on="1.4.0 1.5.0", title="A bug in `halve`", **options):
        body = f"### Issue type\n\nBug\n\n### Current behavior?\n\n{says}\n\n```python\nimport toy\n{source}\n```\n"
        body += f"\n```\n{output}\n```\n" if output else ""
        report = read_report(title, f"{body}\nVersion: toy {on[:5]}\n", toy.PROFILE)
        return toy_lab.reproduce(report, toy.PROFILE, ReproOptions(tuple(on.split()), **options))

    return check


@pytest.mark.parametrize(
    ("source", "says", "output", "claim", "evidence"),
    [
        ("assert toy.halve(8) == 4", WRONG, "", "wrong-result", "passes its own check"),
        ("if toy.halve(8) != 4:\n    exit(1)", WRONG, "", "wrong-result", None),
        ("print('ok:', toy.halve(8) == 4)", WRONG, "", "wrong-result", "prints `True`"),
        ("print(toy.halve(8))", "It prints `5.0` instead of `4`.", "", "wrong-result", "asks for"),
        ("print(toy.halve(8))  # 5, should be 4", WRONG, "", "wrong-result", "asks for"),
        ("toy.halve(8)", "It should be 4.", "5.0", "wrong-result", "asks for"),
        ("print('expected', 4)\nprint('toy', toy.halve(8))", DIFFERS, "", "wrong-result", "equal values"),
        (
            "print(object())\nprint('python', 8 / 2)\nprint('ours', toy.halve(8))",
            DIFFERS,
            "<object object at 0x7f00>\npython 4.\nours 5.",
            "wrong-result",
            "equal values",
        ),
        (
            "try:\n    toy.join(1)\nexcept Exception as error:\n    print('Oops', error)",
            "Look.",
            "Oops \"no kernel is registered for 'join_strings'\"",
            "exception",
            "without the error",
        ),
        ("toy.root(-1)", "It should raise ValueError.", "", "missing-error", "as the report asks"),
        (
            "toy.pad(1)",
            "Why this warning?",
            "a.py:2: UserWarning: the padding mode was not understood",
            "warning",
            "without",
        ),
        (
            "toy.join(1)",
            "It fails.",
            "KeyError: \"no kernel is registered for 'join_strings'\"",
            "exception",
            "without",
        ),
        ("toy.join(1)", "It raises KeyError.", "", "exception", "without the error"),
        (
            "toy.pick(1)",
            "It fails.",
            "RuntimeError: ASSERT FAILED at ../pick.cc:99: index < size",
            "exception",
            "ordinary",
        ),
    ],
)
def test_a_fault_is_seen_and_so_is_its_fix(check, source, says, output, claim, evidence):
    verdict = check(source, says, output)
    assert (verdict.runs[0].failed, verdict.claim) == (True, claim)
    if evidence:
        assert verdict.verdict == "fixed" and evidence in verdict.evidence


@pytest.mark.parametrize(
    ("source", "says", "output"),
    [
        ("print(toy.drift(1))", WRONG, "2"),
        ("print(toy.drift(1))", "It should raise an error, or give 7.", "2"),
        ("print(toy.root(-1))", "It returns `nan`, which is wrong.", ""),
    ],
)
def test_any_other_change_is_no_fix(check, source, says, output):
    verdict = check(source, says, output)
    assert (verdict.runs[0].failed, verdict.verdict, verdict.reason) == (True, "cannot-run", "output-changed")


@pytest.mark.parametrize(
    ("source", "says", "output", "reason"),
    [
        ("print(toy.halve(8))", WRONG, "", "nothing-to-check"),
        ("print(toy.halve(8))", "Could it be faster?", "", "nothing-to-check"),
        (
            "import random\nprint([2])\nprint(toy.halve(random.random()))",
            WRONG,
            "[2]\n0.123",
            "nothing-to-check",
        ),
        (
            "from random import random\nprint('expected', random())\nprint('toy', toy.halve(9 * random()))",
            DIFFERS,
            "",
            "nothing-to-check",
        ),
        ("print(toy.halve(8))", "It is wrong on the GPU.", "7.0", "needs-gpu"),
        ("assert toy.__name__ == 'version 2'\ntoy.halve(1)", WRONG, "", "earlier-error"),
        (
            "toy.join(1)",
            "It fails.",
            "KeyError: \"no kernel is registered for 'split_lines'\"",
            "other-error",
        ),
        (
            "toy.pick(1)",
            "It fails.",
            "RuntimeError: ASSERT FAILED at src/sort.cc:12: index < size",
            "other-error",
        ),
        ("toy.join(1)", "It throws KeyError: kernel must be there.", "", "other-error"),
        ("toy.join(1)", "It fails.", "KeyError: join_strings for registered is kernel no", "other-error"),
        (
            "open('a.txt')",
            "It fails.",
            "FileNotFoundError: [Errno 2] No such file or directory: 'a.txt'",
            "needs-file",
        ),
        (
            "print(toy.add(1, 1))",
            "A wrong warning.",
            "2\na.py:1: UserWarning: the sum is odd",
            "no-anchor",
        ),
        ("print(toy.add(1, 1))", "It fails.", "2\nValueError: a size cannot be negative", None),
    ],
)
def test_what_only_looks_like_the_fault_is_not_reproduced(check, source, says, output, reason):
    verdict = check(source, says, output, on="1.4.0")
    assert (verdict.verdict, verdict.reason) == ("cannot-run" if reason else "not-reproduced", reason)


def test_the_last_digits_count_only_when_they_are_the_point(check):
    source = "print(toy.halve(0.2469138))"
    assert check(source, WRONG, "1.1234561", on="1.4.0").verdict == "reproduced"
    assert check(source, "It loses precision.", "1.1234561", on="1.4.0").reason == "no-anchor"


def test_the_cpus_values_are_not_shown_as_the_gpus(check):
    assert "4321" not in render_verdict(check("print(toy.halve(8642))", "It is wrong on the GPU.", "7.0"))


def test_the_comment_marks_how_each_release_differs_from_the_report(check):
    verdict = check("print('in', 8)\nprint('out', toy.halve(8))", "It should be 4.", "in 8\nout 5.0")
    comment = render_verdict(verdict)
    assert "Output on 1.4.0:\n\n```diff\n  in 8\n  out 5.0\n```" in comment
    assert "```diff\n  in 8\n- out 5.0\n+ out 4.0\n```" in comment


def test_a_wrong_result_is_traced_to_its_switch_and_its_releases_and_cut_down(check):
    source = "unused = toy.add(1, 2)\nhalf = toy.halve(8)\nassert half == 4"
    verdict = check(source, WRONG, on="1.4.0", switches=True, bisect=True, minimize=True)
    assert (verdict.switch, verdict.regression, verdict.runs[-1].signature) == (
        "fast",
        True,
        "wrong result in halve",
    )
    assert (verdict.introduced.before, verdict.introduced.after) == ("1.1.0", "1.2.1")
    assert verdict.minimized == "import toy\n\nhalf = toy.halve(8)\nassert half == 4\n"
    assert "Goes away without the fast path." in render_verdict(verdict)


def test_an_exception_is_minimised(check):
    verdict = check(
        "x = toy.add(1, 2)\nprint(x)\ntoy.join(x)", "It raises KeyError.", on="1.4.0", minimize=True
    )
    assert verdict.minimized.count("\n") == 3 and "toy.join(" in verdict.minimized


def test_a_short_loop_that_has_stopped_leaking_is_fixed(check):
    verdict = check("for _ in range(60):\n    toy.leak(50_000)", "It is a memory leak.")
    assert (verdict.verdict, verdict.runs[1].heap_flat) == ("fixed", True)


def test_a_crash_in_a_child_is_reproduced(check):
    source = "import multiprocessing\nchild = multiprocessing.Process(target=toy.always)\nchild.start()\nchild.join()"
    assert headline(check(source, "It segfaults.", on="1.4.0")).endswith("in a child process on 1.4.0.")


def test_an_overflow_that_hits_nothing_is_found_by_the_checking_allocator(check, tmp_path):
    spills = """
def spill():
    block = bytearray(1000)
    ctypes.memset(ctypes.addressof(ctypes.c_char.from_buffer(block)), 65, 1003)
    del block
"""
    wheel = toy.build_wheel(tmp_path, "toy", "2.0", toy.COMMON + spills)
    verdict = check("toy.spill()", "It aborts.", "free(): invalid next size", on="", wheel=wheel)
    assert (verdict.verdict, verdict.runs[0].variant) == ("reproduced", "under a checking allocator")
    assert verdict.runs[0].attempts == 3  # in one process, the guard byte may happen to be a 65


def test_a_refusal_is_no_all_clear_while_an_older_build_met_our_memory_cap(check, tmp_path):
    wheel = toy.build_wheel(
        tmp_path, "toy", "2.0", toy.COMMON + "def devour(): raise ValueError('too large')"
    )
    verdict = check("toy.devour()", "It segfaults.", on="1.4.0", wheel=wheel)
    assert (verdict.verdict, verdict.reason) == ("cannot-run", "memory-limit")


def test_a_word_of_the_title_does_not_make_an_earlier_call_the_one_in_question(check):
    verdict = check("toy.scale(1)\ntoy.reshape(-1)", "", on="0.3.0", title="reshape segfaults after scale")
    assert (verdict.verdict, verdict.reason) == ("cannot-run", "earlier-error")


def test_a_clean_run_says_how_it_differs_from_the_reporters_set_up(toy_lab):
    report = toy.report("toy.add(1, 2)", version="1.5")
    report = dataclasses.replace(report, environment=dataclasses.replace(report.environment, python="3.6.2"))
    verdict = toy_lab.reproduce(report, toy.PROFILE, ReproOptions(("1.5.0",)))
    assert verdict.notes == ["The report is from Python 3.6, which was not run."]


def test_a_reports_other_files_lie_beside_its_script(toy_lab):
    report = toy.report("import sizes\ntoy.reshape(sizes.BAD)")
    script = dataclasses.replace(report.script, files=(("sizes.py", "BAD = -1"),), left_out=1)
    verdict = toy_lab.reproduce(
        dataclasses.replace(report, script=script), toy.PROFILE, ReproOptions(("1.4.0",))
    )
    assert (verdict.verdict, verdict.notes) == ("reproduced", ["The report has 1 other script, not run."])


def test_a_script_that_a_new_release_refuses_is_run_with_the_profiles_fallback(toy_lab):
    fallback = {"note": "with the old API", "since": "0.2", "when": ["reshape"], "packages": ["helper"]}
    fallback["before"] = "import helper, toy; toy.reshape = toy.always"
    profile = type(toy.PROFILE).model_validate(toy.PROFILE.model_dump() | {"judging": {"fallback": fallback}})
    old, new = (
        toy_lab.reproduce(toy.report("toy.reshape(-1)", version=version), profile, ReproOptions(("0.2.0",)))
        for version in ("0.1", "0.2")
    )
    assert (old.verdict, old.runs[0].variant, new.reason) == ("reproduced", "with the old API", "missing-api")
