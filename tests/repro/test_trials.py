"""Forks, fresh processes, warm processes and leaks."""

import threading

import pytest

from bot.claims.account import unpack
from bot.claims.leaks import growth
from bot.claims.reading import Reading
from bot.config.load import load_config
from bot.reports.suggestions import with_suggestions
from bot.repro.lab import Cancelled, Lab, ReproOptions
from bot.trials.pool import SessionSpec
from tests.repro import toy

LEAKS = "Memory grows with each call."
LITTER = """
import glob, os, subprocess
marks = glob.glob("/tmp/mark") + glob.glob("/dev/shm/mark") + glob.glob("mark")
sleepers = [path for path in glob.glob("/proc/*/comm") if open(path).read() == "sleep\\n"]
print(marks, sleepers, hasattr(toy, "mark"), "MARK" in os.environ)
for folder in ("/tmp", "/dev/shm", "."):
    open(folder + "/mark", "w").close()
subprocess.Popen(["sleep", "1000"], start_new_session=True)
toy.mark = os.environ["MARK"] = "1"
"""
UNTOUCHED = "[] [] False False\n"


@pytest.fixture
def session(toy_lab):
    with toy_lab.pool.open(
        SessionSpec(toy.PROFILE, toy_lab.pool.find(toy.PROFILE, "cpu", "1.4.0"))
    ) as session:
        yield session


def test_a_trial_leaves_nothing_for_the_next(session):
    assert [session.trial("import toy" + LITTER, 30).output for _ in range(2)] == [UNTOUCHED] * 2


def test_a_report_leaves_nothing_for_the_next_in_the_warm_process(toy_lab, toy_settings):
    namespace = "import os; print(os.stat('/proc/1').st_dev, open('/proc/1/stat').read().split()[21])"
    with Lab(toy_lab.pool.uv.cache, toy_settings) as lab:
        outputs, progress = [], []
        for _ in range(2):
            lab.keep_spare(toy.PROFILE).join()
            report, options = toy.report(LITTER + namespace), ReproOptions(versions=("latest",))
            outputs.append(
                lab.reproduce(report, toy.PROFILE, options, on_progress=progress.append).runs[0].output
            )
    assert all(output.startswith(UNTOUCHED) for output in outputs)
    assert outputs[0] != outputs[1], "the same sandbox served both"
    assert not any("Starting" in message for message in progress)


def test_a_sandbox_killed_for_a_cap_is_replaced(session):
    assert session.trial("import toy; block = b'x' * 10**9; toy.hang()", 30).outcome == "oom"
    assert session.trial("print('again')", 30).output == "again\n"


def test_a_hang_is_located(session):
    trial = session.trial("import toy\n\ntoy.hang()", 1)
    assert (trial.outcome, trial.script_lines) == ("timeout", [3])


def test_a_script_that_sets_a_variable_before_the_import_runs_fresh(judge):
    source = "import os\nos.environ['TOY_MODE'] = 'x'\nimport toy\nif toy.seen_at_import: toy.always()"
    run = judge(source).runs[0]
    assert (run.outcome, run.hits, run.attempts) == ("segfault", 1, 1)


def test_a_slow_import_does_not_count_against_the_timeout(judge, tmp_path):
    wheel = toy.build_wheel(tmp_path, "toy", "2.0", toy.COMMON + "time.sleep(1.5)")
    assert judge("toy.always()", on="", wheel=wheel, timeout=1.4).runs[0].outcome == "segfault"


def test_a_crash_in_forks_alone_is_not_believed(judge):
    assert judge("import os\nif os.getpid() != toy.pid_at_import: toy.always()").verdict == "not-reproduced"


def test_a_crash_at_exit_is_seen(judge):
    assert judge("import atexit; atexit.register(toy.always)\ntoy.add(1, 2)").runs[0].outcome == "segfault"


def test_a_flaky_crash_is_given_as_k_of_n(judge):
    # Process numbers count up from 3 in a new sandbox, so every fourth fork survives.
    run = judge("import os\nif os.getpid() == toy.pid_at_import or os.getpid() % 4: toy.always()").runs[0]
    assert (run.outcome, run.hits, run.attempts) == ("segfault", 16, 21)


def test_a_flaky_crash_that_the_fresh_process_misses_still_counts(judge):
    source = "import os\nif os.getpid() != toy.pid_at_import and os.getpid() % 4 != 3: toy.always()"
    assert judge(source).verdict == "reproduced"


def test_a_rare_crash_that_was_reported_is_looked_for(judge):
    run = judge("import os\nif os.getpid() == 15: toy.always()").runs[0]
    assert (run.outcome, run.hits, run.attempts) == ("segfault", 1, 21)


def test_a_pinned_variable_is_reported_and_the_script_may_set_it(judge):
    assert judge("toy.always()").runs[0].settings == {"TOY_FAST": "1"}
    run = judge(
        "import os\nos.environ.setdefault('TOY_FAST', '0')\nimport toy\nprint(os.environ['TOY_FAST'])"
    ).runs[0]
    assert (run.settings, run.output) == ({"TOY_FAST": "0"}, "'0'\n0\n")


def test_cancelling_stops_a_report_in_the_middle_of_a_trial(toy_lab):
    stop = threading.Event()

    def on_progress(message):
        if message.startswith("Running"):
            threading.Timer(0.2, stop.set).start()

    with pytest.raises(Cancelled):
        options = ReproOptions(versions=("1.4.0",), timeout=3000)
        toy_lab.reproduce(
            toy.report("toy.hang()"), toy.PROFILE, options, on_progress=on_progress, cancelled=stop.is_set
        )


def test_a_leak_is_measured_and_its_fix_is_seen(judge):
    verdict = judge("for step in range(500):\n    toy.leak(4096)", LEAKS, on="1.4.0 1.5.0")
    leaking, clean = verdict.runs
    assert (verdict.verdict, leaking.outcome, clean.outcome, clean.leak) == ("fixed", "leak", "ok", None)
    assert leaking.leak.bytes_per_iteration == pytest.approx(4096, rel=0.05)


def test_a_loop_that_never_ends_is_measured(judge):
    source = "import time\nwhile True:\n    toy.leak(50_000)\n    time.sleep(0.001)"
    verdict = judge(source, LEAKS, on="1.4.0 1.5.0", timeout=3)
    assert (verdict.verdict, [run.outcome for run in verdict.runs]) == ("fixed", ["leak", "ok"])


@pytest.mark.parametrize(
    "source",
    [
        "for step in range(500):\n    block = bytes(100_000)",
        "kept = []\nfor step in range(500):\n    kept.append(bytes(4096))",
        "def main():\n    log = {1: []}\n    for step in range(500):\n        log[1].append(bytes(4096))\nmain()",
        "for step in range(500):\n    if step < 100 or step == 400:\n        toy.leak(200_000)",
        "for step in range(500):\n    cycle = [bytes(50_000)]\n    cycle.append(cycle)",
    ],
    ids=["freed", "kept by the script", "kept in a function", "warm-up and one step", "cycles"],
)
def test_a_clean_loop_is_never_called_a_leak(judge, source):
    verdict = judge(f"toy.add(1, 2)\n{source}", LEAKS)
    assert (verdict.verdict, verdict.runs[0].outcome, verdict.runs[0].heap_flat) == (
        "not-reproduced",
        "ok",
        True,
    )


def test_a_leak_that_could_not_be_measured_is_not_called_absent(judge):
    assert judge("toy.leak(4096)", LEAKS).reason == "leak-not-measured"


def test_one_large_step_does_not_bend_the_rate():
    samples = [(at * 100, at * 100_000 + (5_000_000 if at > 50 else 0)) for at in range(1, 65)]
    assert (growth(samples).rising, growth(samples).rate) == (True, 1000)


@pytest.mark.parametrize(("size", "reason"), [(5_000_000, "leak-not-measured"), (0, None)])
def test_an_inner_loop_does_not_clear_an_outer_one_that_turned_too_seldom(judge, size, reason):
    source = (
        f"for model in range(4):\n    toy.leak({size})\n    for step in range(500):\n        toy.add(1, 2)"
    )
    assert judge(source, LEAKS, on="1.4.0").reason == reason


JOIN_FAILS = "KeyError: \"no kernel is registered for 'join_strings'\""


def trials_of(verdict, source):
    """For each build, the import that each trial was forked from, or else "fresh"."""
    report = with_suggestions(toy.report(source), load_config(None, ""), toy.PROFILE)
    builds = unpack(verdict.records, Reading.of(report, toy.PROFILE, 1 << 30))
    return [["fresh" if one.fresh else one.origin for one in build.seen.tried] for build in builds]


@pytest.mark.parametrize(
    ("source", "log", "options", "is_confirmed"),
    [
        ("toy.join(1)", JOIN_FAILS, {}, False),
        ("toy.join(1)", JOIN_FAILS, {"switches": True}, True),
        ("toy.always()", "Segmentation fault", {}, True),
    ],
    ids=["quoted", "quoted, with a further step", "not quoted"],
)
def test_only_a_failure_that_the_report_quotes_needs_no_fresh_process(
    judge, source, log, options, is_confirmed
):
    verdict = judge(source, "It fails.", log=log, **options)
    assert verdict.verdict == "reproduced"
    assert ("fresh" in trials_of(verdict, source)[0]) == is_confirmed


def test_a_fix_is_proved_on_five_imports_of_each_build(judge):
    verdict = judge("toy.join(1)", "It fails.", log=JOIN_FAILS, on="1.4.0 1.5.0")
    assert verdict.verdict == "fixed"
    assert list(map(set, trials_of(verdict, "toy.join(1)"))) == [{0, 1, 2, 3, 4}, {0, "fresh", 1, 2, 3, 4}]


def test_each_origin_is_another_import(toy_lab):
    build = toy_lab.pool.find(toy.PROFILE, "cpu", "1.4.0")

    def hash_of_a_word(origin):
        with toy_lab.pool.open(SessionSpec(toy.PROFILE, build, origin=origin)) as session:
            return session.trial("print(hash('word'))", 60).output

    assert hash_of_a_word(0) == hash_of_a_word(0) != hash_of_a_word(1)
