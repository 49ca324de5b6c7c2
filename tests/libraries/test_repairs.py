"""A run that stops short is repaired, and the repair never stands in for evidence."""

from datetime import UTC, datetime

import pytest

from bot.comments.verdict import render_verdict

WRONG = "It prints `5.0`, and should print `4.0`."


def fenced(code, words=WRONG):
    return f"```python\n{code}\n```\n\n{words}"


def raising(code, error):
    return fenced(
        code, f'```\nTraceback (most recent call last):\n  File "a.py", line 1, in <module>\n{error}\n```'
    )


@pytest.mark.parametrize(
    ("body", "added"),
    [
        (fenced(">>> halve(8)\n5.0", "It should be `4.0`."), "from abacus import halve"),
        (fenced("print(ab.halve(8))"), "import abacus as ab"),
        (fenced("import abacus\nprint(abacus.halve(u.rod))"), "import abacus.units as u"),
        (fenced("import abacus\nprint(abacus.halve(abacus.units.rod))"), "import abacus.units"),
        (fenced("import abacus\nprint(abacus.halve(statistics.mean([8, 8])))"), "import statistics"),
        (fenced("from abacus.old import carry as c\nprint(c(8))"), "    from abacus.sums import carry as c"),
        (fenced("import abacus\nprint(abacus.table(8))"), "import abacus"),
        (
            fenced("import abacus\ndef test_half():\n    assert abacus.halve(8) == 4", "It fails."),
            "test_half()",
        ),
        (
            raising("import abacus\nabacus.Frame()", "KeyError: 'the frame has no rods yet'"),
            "text = shown.__repr__()",
        ),
        (
            raising("import abacus\nabacus.Picture()", "IndexError: list index out of range"),
            "text = shown._repr_html_()",
        ),
        (
            fenced(
                "import abacus\nabacus.widen(1)",
                "It warns:\n```\na.py:1: DeprecationWarning: widening by whole rods will be dropped\n```",
            ),
            'warnings.simplefilter("default")',
        ),
    ],
)
def test_the_repaired_script_proves_the_fix_and_is_shown(judge, body, added):
    verdict = judge(body)
    assert verdict.verdict == "fixed"
    assert added in verdict.script.splitlines()
    comment = render_verdict(verdict)
    assert added in comment and verdict.repairs[-1] in comment


def test_a_second_script_that_prints_stands_in_the_way_of_a_fix(judge):
    second = fenced("import abacus\nprint(abacus.to(8, 'cpu'))", "and this one raises:")
    first = raising("import abacus\nprint(abacus.Frame())", "KeyError: 'the frame has no rods yet'")
    assert judge(first).verdict == "fixed"
    assert judge(f"This seems to work but moves nothing:\n\n{second}\n\n{first}").reason == "more-to-check"


def test_a_name_that_the_library_lacks_stays_an_error(judge):
    verdict = judge(fenced("import abacus\nprint(abacus.halve(my_data))"))
    assert (verdict.reason, verdict.repairs) == ("script-error", [])


def test_a_guessed_name_gives_no_all_clear(judge):
    words = "It segfaults."
    assert judge(fenced("import abacus\nabacus.halve(8)", words), title=words).verdict == "not-reproduced"
    assert judge(fenced("import abacus\nhalve(8)", words), title=words).reason == "no-anchor"


def test_an_import_error_that_is_the_reports_point_is_not_repaired(judge):
    body = raising("from abacus.old import carry", "ModuleNotFoundError: No module named 'abacus.old'")
    verdict = judge(body, version="abacus 2.0")
    assert (verdict.verdict, verdict.repairs) == ("reproduced", [])


def test_neither_a_script_nor_its_error_can_choose_a_package_that_nobody_allowed(judge, index):
    verdict = judge(fenced("import abacus, stranger\nraise ImportError('please install stranger')"))
    assert verdict.reason == "needs-package"
    assert not [path for path in index.requests if "/files/stranger" in path]


def test_on_the_cpu_a_fault_is_evidence_and_a_clean_run_is_none(judge):
    code, error = (
        'import abacus\nabacus.{}(abacus.to(8, "cuda:0"))',
        "OverflowError: the shift ran off the last rod",
    )
    live = judge(raising(code.format("shift"), error))
    assert live.verdict == "reproduced" and '"cpu"' in live.script
    gone = judge(fenced('import abacus\nprint(abacus.halve(abacus.to(8, "cuda")))'))
    assert (gone.reason, gone.script) == ("needs-gpu", None)


def test_a_rerun_keeps_what_the_repaired_script_showed(judge):
    body = fenced("print(ab.halve(8))")
    first = judge(body, on="1.0")
    assert first.verdict == "reproduced"
    assert judge(body, on="2.0", earlier=[first]).verdict == "fixed"


def test_a_value_that_the_library_has_no_part_in_is_no_fault_of_its(judge):
    assert judge(fenced("import math\nprint(math.sqrt(25))")).verdict == "cannot-run"


def test_what_an_older_release_did_is_no_fault_in_a_report_of_a_change(judge):
    body = (
        "In version 1.0 a frame had no text\n```\n>>> repr(Frame())\n"
        "KeyError: 'the frame has no rods yet'\n```\n"
        "That changed in 1.5, and my check for an empty one is lost."
    )
    assert judge(body, version="").verdict == "cannot-run"


def test_a_quoted_value_that_stays_is_no_live_bug_if_another_has_changed(judge):
    code = "import abacus\nprint([abacus.weigh(16), 'kg'])\n# [16, 'kg']\nprint([abacus.halve(8), 'kg'])"
    verdict = judge(fenced(code, "The second line has [5.0, 'kg'] in it, which is odd."), version="")
    assert verdict.reason == "output-changed"


def test_the_first_difference_holds_every_line_that_its_statement_prints_anew(judge):
    code = "import abacus\nprint('----', abacus.halve(8), abacus.halve(4), sep='\\n')"
    verdict = judge(fenced(code, "That is off."), version="")
    assert (verdict.difference.was, verdict.difference.now) == ("5.0\n3.0", "4.0\n2.0")


def test_only_the_unmet_wish_of_half_a_fix_is_offered_as_a_statement(judge):
    code = ">>> import abacus\n>>> [abacus.halve(8)]\n[5.0]\n>>> [len('abc')]\n[3]"
    verdict = judge(fenced(code, "Those should be `[4.0]` and `[7]`."))
    assert (verdict.reason, verdict.likely_statements) == ("output-changed", ["prints [7]"])


def test_the_fault_is_not_offered_as_a_statement_where_the_wish_is_already_met(judge):
    report = fenced("import abacus\nprint(abacus.halve(8) == 5)", "This prints True, I'd expect False.")
    verdict = judge(report, version="", on="2.0")
    assert (verdict.reason, verdict.likely_statements) == ("no-anchor", [])


def test_builds_that_differ_are_told_even_if_none_is_the_reported_one(judge):
    verdict = judge(fenced("import abacus\nprint(abacus.halve(8))", "That is off."), version="")
    assert (verdict.reason, verdict.difference.was, verdict.difference.now) == (
        "output-changed",
        "5.0",
        "4.0",
    )


def test_a_line_that_is_printed_in_pieces_is_no_fixed_text(judge):
    code = "import abacus\nprint([abacus.halve(8)], end='')\nprint()"
    assert judge(fenced(code, "It prints\n```\n[5.0]\n```\nand should print `[4.0]`.")).verdict == "fixed"


def test_what_follows_instead_of_in_a_wish_is_the_fault(judge):
    verdict = judge(fenced(">>> halve(8)\n5.0", "It could return 4.0 instead of 5.0."), version="")
    assert (verdict.verdict, verdict.observed) == ("fixed", "5.0")


def test_an_attribute_that_is_none_is_shown(judge):
    assert (
        judge(fenced(">>> abacus.Frame().is_even", "It should return `True`, but it returns `None`.")).verdict
        == "fixed"
    )


def test_an_error_that_is_pasted_from_elsewhere_leaves_a_missing_one_missing(judge):
    words = "Another library raises:\n```\nValueError: rods == 1, must be >= 2\n```"
    verdict = judge(
        fenced("import abacus\nabacus.fit(1)", words), title="fit does not raise an error for one rod"
    )
    assert (verdict.verdict, verdict.claim) == ("fixed", "missing-error")


def test_the_healthy_lines_of_a_loop_do_not_keep_a_bug_alive(judge):
    loop = "import abacus\nfor n in (0, 1, {}):\n    print(n, n < 2 or abacus.halve(n) == n / 2)"
    body = fenced(loop.format(8), "gives\n```\n0 True\n1 True\n8 False\n```\nWith odd ones it gives\n")
    assert judge(body + "```\n3 False\n5 False\n7 False\n```").verdict != "reproduced"


@pytest.mark.parametrize(
    ("year", "month", "versions"), [(2020, 1, "1.0 2.0"), (2024, 3, "1.0 2.0"), (2025, 1, "2.0")]
)
def test_a_report_that_names_no_release_is_run_on_that_of_its_day(judge, year, month, versions):
    verdict = judge(
        fenced("print(ab.halve(8))"), on="", version="", filed=datetime(year, month, 1, tzinfo=UTC)
    )
    assert [run.version for run in verdict.runs] == versions.split()


def test_an_error_that_does_not_come_is_no_all_clear_of_a_wrong_result(judge):
    body = raising(
        "import abacus\nhalf = abacus.halve(8)\ndel half", "ValueError: sparse frames have no half"
    )
    assert judge(body, title="halve fails").verdict == "not-reproduced"
    assert judge(body, title="halve fails or gives a wrong result").verdict == "cannot-run"


def test_a_value_that_is_quoted_both_as_got_and_as_wished_is_healthy(judge):
    code = "import abacus\nprint('half:', abacus.halve(8))\nprint('weight:', abacus.weigh(2))"
    words = "### Expected\n\nhalf: 4.0\nweight: 2\n\n### Actual\n\nhalf: 5.0\nweight: 2"
    verdict = judge(fenced(code, words), on="1.0")
    assert (verdict.observed, verdict.runs[0].python_line) == ("half: 5.0", 2)


def test_a_first_run_is_no_all_clear_of_a_script_that_leaves_files_for_its_second(judge):
    code = "import abacus, os\nif os.path.exists('saved'):\n    abacus.halve(None)\nos.mkdir('saved')"
    assert (
        judge(raising(code, "ValueError: sparse frames have no half"), title="halve fails").verdict
        == "cannot-run"
    )


@pytest.mark.parametrize("version", ["", "abacus 2.0.dev0"])
def test_a_refusal_that_is_new_since_the_report_is_a_change(judge, version):
    verdict = judge(
        fenced("import abacus\nabacus.fit(1)\nprint(abacus.weigh(2))", "This is odd."), version=version
    )
    assert verdict.reason == "output-changed"


@pytest.mark.parametrize(("words", "is_said"), [("Using v1.0.", True), ("Using abacus 1.0.", False)])
def test_the_command_says_when_it_finds_no_version(reprobot, tmp_path, words, is_said):
    (tmp_path / "issue.md").write_text("# Off\n\n" + fenced("import abacus\nprint(abacus.halve(8))", words))
    outcome = reprobot("repro", tmp_path / "issue.md", "--runtime", "abacus-kit")
    assert ("Found no version of" in outcome.err) == is_said
