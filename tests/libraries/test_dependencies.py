"""Whose fault it is: the library's, or a dependency's."""

import json

from bot.comments.verdict import headline


def report(call, got, wished):
    return f"```python\nimport abacus\nprint(abacus.{call})\n```\n\nIt prints `{got}`, and should print `{wished}`."


def test_a_fault_that_goes_with_a_dependency_is_not_the_librarys_fix(judge):
    verdict = judge(report("total([3, 4])", 107, 7))
    assert (verdict.verdict, verdict.dependency) == ("fixed", "beads")
    assert verdict.notes == ["On 2.0 it fails with beads 1.0, and not with 2.0."]
    assert headline(verdict).startswith("Fixed in a dependency")


def test_the_librarys_own_fix_names_no_dependency(judge):
    verdict = judge(report("halve(8)", 5.0, 4.0))
    assert (verdict.verdict, verdict.dependency, verdict.notes) == ("fixed", None, [])


def test_the_reporters_own_versions_show_a_fault_that_came_with_a_dependency(judge):
    verdict = judge(
        report("total([3, 4])", -7, 7), on="2.0", version="abacus==2.0\nbeads==3.0\nstranger==1.0"
    )
    assert (verdict.verdict, verdict.dependency) == ("reproduced", "beads")
    assert verdict.notes == ["On 2.0 it fails with beads 3.0, and not with 2.0."]


def test_the_newest_release_is_no_fix_while_it_fails_with_the_reporters_newer_dependency(judge):
    verdict = judge(report("total([3, 4])", -7, 7), version="abacus==1.0\nbeads==3.0")
    assert (verdict.verdict, verdict.dependency) == ("reproduced", "beads")
    assert [run.variant for run in verdict.runs] == ["with beads 3.0"] * 2


def test_a_release_that_copes_with_the_reporters_dependency_is_a_fix(judge):
    verdict = judge(report("weigh(6)", -6, 6), version="abacus==1.0\nbeads==3.0")
    assert (verdict.verdict, verdict.dependency) == ("fixed", None)
    assert [run.variant for run in verdict.runs] == ["with beads 3.0"] * 2


def test_versions_that_cannot_be_had_are_named(judge):
    verdict = judge(report("total([3, 4])", -7, 7), on="2.0", version="abacus==2.0\nbeads==9.9")
    assert verdict.notes[0] == "The reporter's versions of beads could not be run here."


def test_a_later_release_of_the_old_line_stands_in_for_one_that_the_newest_refuses(index, reprobot, tmp_path):
    for version, day, count in (
        ("1.0", "2024-01-01", 107),
        ("1.5", "2024-04-01", 107),
        ("2.0", "2024-06-01", 7),
    ):
        needs = ["sheets"] * (count > 7)  # which the newest no longer brings
        index.publish("rods", version, f"import {', '.join(['os', *needs])}\ncount = {count}", needs, day)
    for version, day, needs in (("1.0", "2024-02-01", "rods"), ("2.0", "2024-07-01", "rods>=1.5")):
        index.publish("rack", version, "import rods\ndef total(): return rods.count", [needs], day)
    (tmp_path / "issue.md").write_text(
        f"# Off in rack 1.0\n\n{report('total()', 107, 7).replace('abacus', 'rack')}"
    )
    verdict = json.loads(reprobot("repro", tmp_path / "issue.md", "--runtime", "rack", "--json").out)
    assert verdict["notes"] == ["On 2.0 it fails with rods 1.5, and not with 2.0."]
