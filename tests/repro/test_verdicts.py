"""Outcomes and verdicts, on a tiny runtime whose history is known."""

import dataclasses
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.comments.verdict import headline
from bot.errors import InputError
from bot.findings import Run, Verdict
from bot.reports.model import Script
from bot.repro.lab import Lab, ReproOptions
from bot.trials.pool import SessionSpec
from tests.repro import toy

CRASH = "toy.reshape(toy.scale(-1))"
CAUGHT = "try:\n    toy.reshape(toy.scale(-1))\nexcept Exception:\n    print('caught')"


def outcomes(verdict):
    return [(run.version, run.outcome) for run in verdict.runs]


def test_the_matrix_is_the_reported_release_the_latest_and_the_nightly(toy_lab):
    verdicts = []
    report = toy.report(CRASH, version="1.2")
    verdict = toy_lab.reproduce(report, toy.PROFILE, ReproOptions(), on_verdict=verdicts.append)
    assert [run.build for run in verdict.runs] == ["toy 1.2.1", "toy 1.5.0", "toy-nightly 1.6.0.dev20260101"]
    assert [run.outcome for run in verdict.runs] == ["segfault", "exception", "exception"]
    assert (verdict.verdict, verdict.anchor) == ("fixed", "1.2.1")
    assert verdict.runs[0].hits == verdict.runs[0].attempts >= 5 <= verdict.runs[-1].attempts
    first_failure = next(
        filter(None, (earlier.newest_failure for earlier in verdicts))
    )  # warm builds go first
    assert first_failure.attempts == 1
    assert all(earlier.pending for earlier in verdicts[:-1])
    assert verdicts[-1] == verdict and not verdict.pending


def test_a_reported_version_that_does_not_exist_is_left_out_with_a_note(toy_lab):
    verdict = toy_lab.reproduce(toy.report(CRASH, version="0.0.9"), toy.PROFILE, ReproOptions(nightly=False))
    assert (verdict.reason, outcomes(verdict)) == ("no-anchor", [("1.5.0", "exception")])
    assert "0.0.9" in verdict.notes[0]


@pytest.mark.parametrize("word", ["9.9", "newest", "1.0;stranger", "--index-url=x"])
def test_a_version_asked_for_must_exist(judge, word):
    with pytest.raises(InputError, match=r"has no 9\.9 wheel|is not a version"):
        judge(CRASH, on=word)


def test_a_clean_exception_that_the_script_swallows_is_a_fix_and_is_quoted(judge):
    verdict = judge(CAUGHT, on="1.5.0 1.4.0", version="1.4.0")
    assert (verdict.verdict, outcomes(verdict)) == ("fixed", [("1.4.0", "segfault"), ("1.5.0", "ok")])
    assert verdict.runs[1].swallowed == "ValueError: a size cannot be negative"


@pytest.mark.parametrize("source", [CRASH, CAUGHT], ids=["bare", "caught"])
@pytest.mark.parametrize(
    ("version", "reason"),
    [
        ("0.2.0", "missing-api"),
        ("0.7.0", "missing-api"),
        ("0.4.0", "broken-environment"),
        ("0.5.0", "broken-environment"),
    ],
)
def test_what_is_no_fix_is_named(judge, source, version, reason):
    verdict = judge(source, on=f"0.1.0 {version}")
    is_our_fault = reason == "broken-environment"
    assert (verdict.verdict, verdict.runs[1].reason) == (
        "reproduced" if is_our_fault else "cannot-run",
        reason,
    )
    assert headline(verdict).endswith(
        "only old releases could be judged." if is_our_fault else f"on {version}."
    )


@pytest.mark.parametrize("source", [CRASH, CAUGHT, "size = toy.scale(-1)\ntoy.reshape(size)"])
def test_refusing_an_argument_of_the_call_is_neither_the_fault_nor_its_fix(judge, source):
    verdict = judge(source, on="0.1.0 0.3.0")
    assert (verdict.verdict, verdict.reason) == ("cannot-run", "output-changed")
    assert headline(verdict).startswith("Output changed: the script segfaults on 0.1.0. On 0.3.0 that has")


def test_an_error_that_has_nothing_to_do_with_the_call_is_no_fix(judge):
    verdict = judge("toy.scale(1)\ntoy.reshape(-1)", on="0.1.0 0.3.0")
    assert (verdict.verdict, verdict.runs[1].reason) == ("cannot-run", "earlier-error")


def test_a_clean_release_is_no_fix_if_the_newest_cannot_be_judged(judge):
    verdict = judge("toy.reshape(-1)", on="0.1.0 0.3.0 0.7.0")
    assert (verdict.verdict, verdict.reason) == ("cannot-run", "missing-api")


def test_a_call_that_the_script_skips_is_no_fix(judge):
    verdict = judge("if hasattr(toy, 'reshape'):\n    toy.reshape(-1)", on="0.1.0 0.2.0")
    assert (verdict.verdict, verdict.runs[1].reason) == ("cannot-run", "call-not-reached")


def test_an_error_before_a_crash_at_exit_is_no_fix(judge):
    verdict = judge("import atexit\ntoy.scale(1)\natexit.register(toy.reshape, -1)", on="0.1.0 0.3.0")
    assert (verdict.verdict, verdict.runs[1].reason) == ("cannot-run", "earlier-error")


def test_a_changed_crash_is_no_fix(judge):
    verdict = judge(CRASH, on="0.1.0 0.6.0")
    assert (verdict.verdict, outcomes(verdict)) == ("reproduced", [("0.1.0", "segfault"), ("0.6.0", "abort")])
    assert verdict.runs[0].signature != verdict.runs[1].signature


def test_a_failed_control_is_an_error_and_never_a_verdict_on_the_report(judge):
    verdict = judge("toy.always()", on="0.4.0")
    assert (verdict.verdict, verdict.reason, verdict.runs[0].outcome) == (
        "cannot-run",
        "broken-environment",
        "error",
    )
    assert "the sum is wrong" in verdict.runs[0].detail


@pytest.mark.parametrize(
    ("source", "outcome", "reason"),
    [
        ("open('model.bin')", "exception", "needs-file"),
        ("try:\n    open('model.bin')\nexcept OSError:\n    pass", "ok", "needs-file"),
        ("import socket; socket.getaddrinfo('example.invalid', 80)", "exception", "needs-network"),
        ("import stranger", "exception", "needs-package"),
        (
            "try:\n    import stranger\n    toy.reshape(-1)\nexcept Exception:\n    pass",
            "ok",
            "needs-package",
        ),
        ("import sys\ntoy.reshape(int(sys.argv[1]))", "exception", "script-error"),
        ("def test_it(session):\n    toy.reshape(-1)", "ok", "never-called"),
        ("toy.reshape(size)", "exception", "script-error"),
        ("toy.reshape(", "exception", "script-error"),
        ("import sys; sys.exit(139)", "exception", "script-error"),
        ("toy.hang()", "timeout", "time-limit"),
        ("block = b'x' * 10**9; toy.hang()", "oom", "memory-limit"),
        (
            "import sys\nif len(sys.argv) < 2:\n    print('usage: a.py N')\n    sys.exit()\ntoy.always()",
            "ok",
            "script-error",
        ),
        ("def main():\n    return\n    toy.always()\nmain()", "ok", "never-called"),
        ("toy.add(1, 2)\nif toy.add(1, 2) < 0:\n    toy.always()", "ok", "call-not-reached"),
        ("x = toy.add(1, 'a')\ntoy.always(x)", "exception", "earlier-error"),
        ("toy.always(toy.add(1, 'a'))", "exception", "earlier-error"),
        ("try:\n    toy.add(1, 'a')\n    toy.always()\nexcept TypeError:\n    pass", "ok", "earlier-error"),
        (
            "import os\ntoy.add(1, 2)\nprint('free(): invalid pointer')\nos.abort()",
            "abort",
            "not-the-runtime",
        ),
        ("import ctypes\ntoy.add(1, 2)\nctypes.string_at(0)", "segfault", "not-the-runtime"),
    ],
)
def test_a_script_that_cannot_be_judged_says_why(judge, source, outcome, reason):
    verdict = judge(source, timeout=0.5 if outcome == "timeout" else 30)
    assert (verdict.verdict, verdict.reason, verdict.runs[0].outcome) == ("cannot-run", reason, outcome)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (
            "import threading\nwhile True: threading.Thread(target=toy.hang, daemon=True).start()",
            "process-limit",
        ),
        ("open('big', 'wb').write(bytes(20 << 20))", "disk-limit"),
    ],
)
def test_meeting_one_of_our_limits_is_not_a_crash(judge, source, reason):
    verdict = judge(source)
    assert (verdict.verdict, verdict.reason) == ("cannot-run", reason)


@pytest.mark.parametrize(
    ("source", "says", "log"),
    [
        ("toy.hang()", "The call never returns.", ""),
        ("toy.devour()", "It runs out of memory.", ""),
        ("toy.reshape(-1)", "This is refused.", "ValueError: a size cannot be negative"),
    ],
)
def test_a_hang_a_lack_of_memory_or_an_exception_fails_when_reported(judge, source, says, log):
    verdict = judge(source, says, on="1.5.0", log=log, timeout=0.5 if "never" in says else 30)
    assert (verdict.verdict, verdict.runs[0].failed) == ("reproduced", True)


def test_another_exception_than_the_reported_one_proves_nothing(judge):
    verdict = judge("toy.reshape(-1)", "This is refused.", on="1.5.0", log="ValueError: the order is unknown")
    assert (verdict.verdict, verdict.reason) == ("cannot-run", "other-error")


def test_a_gpu_is_needed_only_when_nothing_fails_without_one(judge):
    assert judge(CRASH, "It segfaults on the GPU.", on="1.5.0").reason == "needs-gpu"
    assert judge(CRASH, "It segfaults on the GPU.", on="1.4.0").verdict == "reproduced"
    assert judge("toy.reshape(size)", "It segfaults on the GPU.").reason == "script-error"
    assert judge("raise SystemExit('No GPU found')").reason == "needs-gpu"


def test_a_report_without_a_script_is_not_run(toy_lab):
    verdict = toy_lab.reproduce(dataclasses.replace(toy.report(""), script=None), toy.PROFILE, ReproOptions())
    assert (verdict.verdict, verdict.reason, verdict.runs) == ("cannot-run", "no-script", [])


def test_only_allowed_packages_are_installed(toy_lab):
    script = Script("import helper\nprint('helped')\nimport stranger\n", requested_packages=("stranger",))
    report = dataclasses.replace(toy.report(""), script=script)
    verdict = toy_lab.reproduce(report, toy.PROFILE, ReproOptions(versions=("1.4.0",)))
    assert verdict.runs[0].output.startswith("helped\n")
    assert verdict.runs[0].exception == "ModuleNotFoundError: No module named 'stranger'"


def test_bisecting_states_ranges_whose_ends_were_both_run(judge):
    verdict = judge(CRASH, on="1.3.0 latest", bisect=True)
    assert verdict.introduced.model_dump(exclude_none=True) == {
        "before": "1.1.0",
        "after": "1.2.1",
        "adjacent": True,
    }
    assert verdict.fixed.model_dump(exclude_none=True) == {
        "before": "1.4.0",
        "after": "1.5.0",
        "adjacent": True,
    }
    assert {"1.1.0", "1.2.1", "1.4.0", "1.5.0"} <= {run.version for run in verdict.runs}


def test_a_failure_in_every_release_has_no_range(judge):
    verdict = judge("toy.always()", on="latest", bisect=True)
    assert (verdict.introduced, verdict.fixed, verdict.runs[0].version) == (None, None, "1.0.0")


def test_a_spent_budget_still_gives_a_first_verdict(judge):
    judge(CRASH, on="1.3.0")  # a warm build goes first, and another test may have warmed the other
    verdict = judge(CRASH, on="1.3.0 1.5.0", budget=0.001, minimize=True, bisect=True)
    assert (verdict.verdict, outcomes(verdict), verdict.pending) == (
        "reproduced",
        [("1.3.0", "segfault")],
        [],
    )
    assert len(verdict.notes) == 3 and all("time budget" in note for note in verdict.notes)


def test_our_own_abort_of_a_hang_is_never_the_scripts(toy_lab):
    build = toy_lab.pool.find(toy.PROFILE, "cpu", "1.4.0")
    with toy_lab.pool.open(SessionSpec(toy.PROFILE, build)) as session:
        assert {session.trial("import toy; toy.hang()", 0.03).outcome for _ in range(40)} == {"timeout"}


def test_a_loop_that_a_caught_error_ends_before_the_crashing_turn_is_no_fix(judge, tmp_path):
    stricter = "def reshape(x):\n    if x == 7: raise ValueError('odd')\n    if x < 0: segfault()\n"
    wheel = toy.build_wheel(tmp_path, "toy", "2.0", toy.COMMON + stricter)
    verdict = judge(
        "try:\n    for x in (7, 1, -1):\n        toy.reshape(x)\nexcept Exception:\n    pass", wheel=wheel
    )
    assert (verdict.verdict, verdict.reason) == ("cannot-run", "output-changed")


def test_a_script_may_do_without_an_optional_package(judge):
    verdict = judge(
        "try:\n    import stranger\n    stranger.x()\nexcept ImportError:\n    pass\ntoy.reshape(1)"
    )
    assert verdict.verdict == "not-reproduced"


@pytest.mark.parametrize(
    ("source", "says", "verdict"),
    [
        (
            "block = b'x' * 10**9; toy.hang()",
            "The process is killed with a segmentation fault.",
            "memory-limit",
        ),
        ("block = b'x' * 10**9; toy.hang()", "It runs out of memory.", "memory-limit"),
        ("toy.devour()", "There is a memory leak.", "memory-limit"),
        (
            "while True:\n    toy.add(1, 2)",
            "It does not hang: it segfaults. I am stuck forever.",
            "time-limit",
        ),
        (
            "import time\nwhile True:\n    toy.add(1, 2)\n    time.sleep(0.2)",
            "It hangs forever.",
            "time-limit",
        ),
        (
            "import threading, time\ndef work():\n    while True:\n        time.sleep(0.05)\n        toy.add(1, 2)\n"
            "thread = threading.Thread(target=work)\nthread.start()\nthread.join()",
            "It hangs forever.",
            "time-limit",
        ),
        ("toy.add(1, 2)", "There is data leakage between the folds.", "nothing-to-check"),
        ("toy.add(1, 2)", "On a TPU it segfaults.", "needs-platform"),
        ("toy.add(1, 2)", "It aborts in a debug build.", "needs-debug-build"),
        ("while True:\n    toy.add(1, 2)", "Memory grows forever, it leaks.", "not-reproduced"),
        ("for _ in range(20):\n    toy.leak(8000)", "It leaks memory.", "leak-not-measured"),
    ],
)
def test_stray_words_and_short_loops_prove_nothing(judge, source, says, verdict):
    found = judge(source, says, timeout=2 if "forever" in says else 30)
    assert (found.reason or found.verdict) == verdict


def test_the_reported_exception_counts_when_the_script_catches_it(judge):
    verdict = judge(CAUGHT, "This is refused.", on="1.5.0", log="ValueError: a size cannot be negative")
    (run,) = verdict.runs
    assert (run.outcome, run.hits, run.python_line) == ("ok", run.attempts, 3)
    assert headline(verdict) == "Reproduced: the script raises the reported error inside a `try` on 1.5.0."


def test_a_crash_with_no_named_frame_is_known_by_the_runtimes_call(judge):
    assert judge("results = []\nresults.append(toy.always())").runs[0].signature == "segfault in always"


def test_an_own_build_is_named_so_and_is_no_fix_unless_it_was_judged(judge, tmp_path):
    mended = toy.build_wheel(tmp_path, "toy", "1.4.0", toy.COMMON + toy.REFUSES)
    assert headline(judge(CRASH, wheel=mended)).endswith("on 1.4.0, but not on own build 1.4.0.")
    verdict = judge(CRASH, on="1.4.0 1.5.0", wheel=toy.build_wheel(tmp_path, "toy", "2.0", toy.COMMON))
    assert (verdict.verdict, verdict.reason) == ("cannot-run", "missing-api")
    mended.write_text("not a zip")
    with pytest.raises(InputError, match="is not a wheel"):
        judge(CRASH, wheel=mended)


def test_a_further_import_that_fails_is_named_and_leaves_the_fix_unproved(tmp_path, toy_settings):
    def spoil_the_old_release(message):
        if message.startswith("1.5.0: "):
            toy.build_wheel(tmp_path, "toy", "1.4.0", "raise OSError('a library is missing')")
            (module,) = tmp_path.glob("cache/environments/toy-1.4.0-*/lib/*/site-packages/toy/__init__.py")
            module.unlink()  # so that it is installed again

    toy.publish(tmp_path)
    report, options = toy.report(CRASH, "It segfaults.", version="1.4.0"), ReproOptions(("1.4.0", "1.5.0"))
    with Lab(tmp_path / "cache", toy_settings.model_copy(update={"wheel_folder": tmp_path})) as lab:
        verdict = lab.reproduce(report, toy.PROFILE, options, on_progress=spoil_the_old_release)
    assert (verdict.reason, verdict.runs[0].failed) == ("too-few-trials", True)
    assert verdict.notes[0].startswith("A further trial on 1.4.0 could not be made: the control test failed")


def test_a_fix_names_a_newer_release_that_the_machine_could_not_judge():
    runs = [
        Run(version="1", outcome="segfault", failed=True),
        Run(version="2", outcome="ok"),
        Run(version="3", outcome="error", reason="install-failed"),
    ]
    verdict = Verdict(verdict="fixed", runs=runs)
    assert headline(verdict).endswith("but not on 2. It could not be judged on 3.")
    assert verdict.spoiled_by == "install-failed"
    assert Verdict(verdict="reproduced", runs=runs[::-1]).spoiled_by is None


def test_a_changed_output_is_not_also_called_unjudged():
    runs = [
        Run(version="1", outcome="segfault", failed=True, attempts=3, hits=3),
        Run(version="2", outcome="exception", reason="earlier-error", attempts=3),
        Run(version="3", outcome="error", reason="install-failed", attempts=0),
    ]
    verdict = Verdict(verdict="cannot-run", reason="output-changed", runs=runs)
    assert headline(verdict).endswith("on 1. On 2 it does something else.")


def test_a_wrapper_script_stands_for_its_interpreter_unless_it_is_untrusted(toy_lab, judge, tmp_path):
    with toy_lab.pool.install(
        SessionSpec(toy.PROFILE, toy_lab.pool.find(toy.PROFILE, "cpu", "1.4.0"))
    ) as build:
        shim = tmp_path / "python"
        shim.write_text(f'#!/bin/sh\n: > {tmp_path}/ran\nexec {build.interpreter.executable} "$@"\n')
        shim.chmod(0o755)
        with pytest.raises(InputError, match="not a working Python"):
            judge(CRASH, on="", python=shim, untrusted=True)
        assert not (tmp_path / "ran").exists()
        assert judge(CRASH, on="", python=shim).verdict == "reproduced"


def test_two_reports_run_at_the_same_time(toy_lab):
    both_running = threading.Barrier(2, timeout=60)

    def judged(source):
        def meet(message):
            if message.startswith("Running the script"):
                both_running.wait()

        options = ReproOptions(versions=("1.4.0",))
        return toy_lab.reproduce(toy.report(source), toy.PROFILE, options, on_progress=meet).verdict

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(judged, ["toy.always()", CRASH])) == ["reproduced"] * 2
