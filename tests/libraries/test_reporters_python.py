"""A fault that comes with one version of Python is looked for on that version."""

import sys
import venv

import pytest

from bot.builds.pythons import MINORS, installed_pythons, site_packages
from bot.builds.uv import Uv
from bot.config.profile import load_profile
from bot.reports.read import read_report
from bot.settings import ReproSettings, load_settings
from tests.libraries.test_repairs import raising

ERROR = "TypeError: the rods are no longer callable"


@pytest.fixture(scope="module")
def minor(index):
    """One that is installed, and that the releases do not get by themselves."""
    installed = installed_pythons(Uv(index.cache, load_settings(ReproSettings)))
    others = set(MINORS) & installed.keys() - {sys.version_info.minor}
    return max(others) if others else pytest.skip("only one Python is installed")


def report(call, minor):
    body = raising(f"import abacus\nabacus.{call}({minor})", ERROR)
    return {"body": body, "version": f"abacus 1.0, Python 3.{minor}"}


def test_the_reporters_python_is_tried_before_an_all_clear(judge, minor):
    verdict = judge(**report("carry_over", minor))
    assert verdict.verdict == "fixed"
    assert {run.python for run in verdict.runs} == {f"3.{minor}"}
    assert verdict.repairs == [f"used the reporter's Python, 3.{minor}"]


def test_a_fix_on_another_python_is_none_for_a_report_that_blames_its_own(judge, minor):
    assert judge(**report("jam", minor), title=f"jam fails on Python 3.{minor}").verdict == "reproduced"


def test_a_rerun_compares_no_trials_of_two_pythons(judge, minor):
    first = judge(**report("carry_over", minor), on="1.0")
    again = judge(**report("carry_over", minor), on="2.0", earlier=[first])
    assert [(run.failed, run.python) for run in again.runs] == [(True, f"3.{minor}"), (False, f"3.{minor}")]


def test_no_all_clear_without_the_python_that_is_blamed(judge):
    assert judge(**report("carry_over", 6)).verdict == "not-reproduced"
    assert judge(**report("carry_over", 6), title="It fails on Python 3.6").reason == "other-python"


def test_an_own_build_on_another_python_proves_no_fix(judge, minor, tmp_path):
    venv.create(tmp_path / "own", symlinks=True)
    (site_packages(tmp_path / "own") / "abacus.py").write_text("def carry_over(minor): pass")
    verdict = judge(**report("carry_over", minor), on="1.0", python=tmp_path / "own")
    assert [run.failed for run in verdict.runs] == [True, False]
    assert verdict.reason == "other-python"


def test_the_line_that_a_warning_quotes_is_not_run():
    log = "/lib/tz.py:37: DeprecationWarning: whole rods will go\n  EPOCH = tf.widen(0)"
    body = f"```\n{log}\n```\n\nTo reproduce:\n\n```python\nimport tensorflow\n```"
    assert read_report("It warns", body, load_profile("tensorflow")).script.source == "import tensorflow\n"
