"""A tool that the machine lacks is never a verdict."""

import pytest

from bot.config.profile import load_profile
from bot.repro import doctor
from bot.repro.lab import ReproOptions
from tests.repro import toy
from tests.suite.test_gpu import toy_lab, toy_with  # noqa: F401 (a fixture)

COMPILES = "import subprocess\nsubprocess.run(['absent-compiler'])\n"


@pytest.mark.parametrize("own", [False, True], ids=["a release", "a pull request's wheel"])
def test_a_script_gets_no_verdict_where_what_it_uses_fails_the_control(toy_lab, tmp_path, own):  # noqa: F811
    profile = toy_with(warm_up={"when": ["compiler"], "source": COMPILES})
    wheel = toy.build_wheel(tmp_path, "toy", "1.4.0", toy.COMMON)
    options = ReproOptions(wheel=wheel) if own else ReproOptions(("1.4.0",))
    swallowing = "try:\n    open('absent-compiler')\nexcept OSError:\n    toy.always()"
    verdict = toy_lab.reproduce(toy.report(swallowing), profile, options)
    assert verdict.reason == "broken-environment" and "absent-compiler" in verdict.runs[0].detail
    assert toy_lab.reproduce(toy.report("toy.always()"), profile, options).verdict == "reproduced"


@pytest.mark.parametrize(("runtime", "status"), [("pytorch", "failed"), ("jax", "note")])
@pytest.mark.parametrize(
    ("finder", "found", "cure"),
    [("find_compiler", None, "g++"), ("installed_pythons", {11: "/absent/bin/python3.11"}, "python3.11-dev")],
)
def test_doctor_looks_for_the_compiler_and_the_headers(
    toy_lab,  # noqa: F811
    monkeypatch,
    runtime,
    status,
    finder,
    found,
    cure,
):
    monkeypatch.setattr(doctor, finder, lambda *_: found)
    check = next(
        one for one in doctor.check_machine(toy_lab.pool, load_profile(runtime)) if one.name == "compiler"
    )
    assert check.status == status and cure in check.detail
