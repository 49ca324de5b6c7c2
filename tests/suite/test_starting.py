"""Which reports start which areas, and what the comment then says."""

import pytest

from bot.config.profile import load_profile
from bot.findings import Frame, SuiteRun, TestResult
from bot.jobs.runs.repro_job import RunJob
from tests.support import samples
from tests.triage.thread import CONFIG, CRASH, Thread, reproduced

DLPACK = {"title": "Segfault in from_dlpack", "body": samples.form("It dies when the tensor is released.")}
RESULTS = (
    SuiteRun(version="2.22.0", tests=[TestResult(id="a", area="dlpack", device="cpu", outcome="passed")]),
)


def opened(config=CONFIG, runtime="tensorflow", **issue):
    thread = Thread(config, **issue)
    thread.profile = load_profile(runtime)
    thread.settle()
    return thread


def suite_runs(thread):
    return [record for record in thread.facts.runs if record.request.kind == "suite"]


def areas(thread):
    return [area for record in suite_runs(thread) for area in record.request.areas]


def crashed_in(function, **more):
    verdict = reproduced(**more)
    return verdict.model_copy(
        update={"runs": [verdict.runs[0].model_copy(update={"frames": [Frame(function=function)]})]}
    )


@pytest.mark.parametrize(
    ("title", "log", "expected"),
    [
        ("Segfault with a Custom Device", "", ["custom-device"]),
        ("TF_NewTensor: double free", "", ["tensors"]),
        ("Crash with TF_USE_LEGACY_KERAS=1", "", ["keras"]),
        ("Segfault on restore", "#3 0x7f in tensorflow::BundleReader::GetValue()", ["checkpoint"]),
        (
            "It aborts",
            "F0000 1.0 12 tensorflow/core/distributed_runtime/master.cc:7] Check failed: x",
            ["remote"],
        ),
        ("Memory leak with GradientTape", "", ["leaks", "gradients"]),
        ("Memory leak: dlpack, GradientTape, gfile, partial_run", "", ["leaks", "dlpack", "gradients"]),
        ("Keras model segfaults in fit", "#9 tensorflow::EagerExecutor::SyncExecute()", []),
        ("from_dlpack gives a wrong dtype", "", []),
        ("from_dlpack is slow, but does not crash", "", []),
    ],
)
def test_keywords_apis_frames_paths_and_symptoms_point_to_areas(title, log, expected):
    assert areas(opened(title=title, body=samples.form("See the title.", log=log))) == expected


def test_another_runtime_has_its_own_map():
    assert areas(opened(runtime="pytorch", title="Segfault in autograd", body="It dies.")) == ["gradients"]


@pytest.mark.parametrize(
    ("config", "issue"),
    [
        ("repro: {automatic: maintainers}", {}),
        (CONFIG, {"open": False}),
        (CONFIG, {"is_pull_request": True}),
    ],
)
def test_no_tests_start_where_no_script_would(config, issue):
    assert areas(opened(config, **DLPACK, **issue)) == []


def test_edits_start_only_so_many_runs():
    thread = opened("repro: {reruns: 1}", **DLPACK)
    for title in ("Segfault in from_dlpack, again", "Segfault in gfile", "Segfault in partial_run"):
        thread.edit(title=title)
        thread.settle()
    assert areas(thread) == ["dlpack", "filesystem"]


def test_the_script_goes_first_and_its_stack_picks_an_area():
    thread = opened(**CRASH)
    assert areas(thread) == []
    thread.finish(crashed_in("tensorflow::ReadVariableOp::Compute"))
    assert areas(thread) == ["variables"]


def test_the_place_of_a_memory_corruption_is_not_given_away():
    thread = opened(**CRASH)
    thread.finish(crashed_in("tensorflow::ReadVariableOp::Compute", memory_corruption=True))
    assert areas(thread) == []


@pytest.mark.parametrize("states", [["done"], ["running", "done"]])
def test_the_tests_cost_no_write_of_their_own(states):
    def writes(function):
        thread = opened(**CRASH)
        for state in states:
            thread.finish(crashed_in(function, pending=["bisecting"] * (state == "running")), state)
        if suite_runs(thread):
            thread.finish(suite=RESULTS)
            assert "| 1 | 0 | 0 | 0 |" in thread.comment()
        assert "so far" not in thread.comment()
        return thread.writes, len(suite_runs(thread))

    without, _ = writes("tensorflow::TileOp::Compute")
    assert writes("tensorflow::ReadVariableOp::Compute") == (without, 1)
    assert without <= 6


def test_the_verdict_is_not_lost_if_the_tests_break_off_or_have_no_worker():
    for ending in ({"state": "failed"}, {"state": "queued", "has_worker": False}):
        thread = opened(**CRASH)
        thread.finish(crashed_in("tensorflow::ReadVariableOp::Compute"))
        thread.finish(**ending)
        assert "Reproduced" in thread.comment()
        assert "test run" not in thread.comment()


def test_a_gpu_crash_with_no_script_waits_for_a_maintainer_and_then_for_a_worker():
    log = "Segmentation fault\nfailed to copy: CUDA_ERROR_ILLEGAL_ADDRESS"
    thread = opened(title=DLPACK["title"], body=samples.form("It dies.", log=log))
    on_cpu, on_gpu = (record.request for record in suite_runs(thread))
    assert (on_cpu.device, on_gpu.device, on_gpu.needs_approval) == ("cpu", "gpu", True)
    thread.update_run(on_cpu.key, state="done", suite=RESULTS)
    thread.update_run(on_gpu.key, has_worker=False)
    thread.settle()
    assert "waiting for a maintainer" in thread.comment()
    thread.command("/test dlpack gpu")
    assert len(suite_runs(thread)) == 2
    assert "is waiting for a GPU worker" in thread.comment()


def test_a_webhook_for_a_dlpack_crash_with_no_script_ends_in_one_comment_with_that_areas_results(
    bot, github, repo, lab
):
    samples.add_worker(bot)
    issue = repo.open_issue(DLPACK["title"], DLPACK["body"].replace("2.17.0", "2.21.0"))
    bot.settle()
    RunJob(bot.context, lab, bot.start_next_run()).carry_out()
    bot.settle()

    (comment,) = issue.bot_comments
    (run,) = bot.runs(issue)
    reported, latest = (SuiteRun.model_validate(one) for one in run.suite)
    assert reported.version == "2.21.0" != latest.version
    outcomes = [test.outcome for test in reported.tests]
    assert outcomes.count("passed") >= 10
    assert f"| `2.21.0` | CPU | {outcomes.count('passed')} | 0 | 0 | {outcomes.count('skipped')} |" in comment
    assert f"`{latest.version}`" in comment  # whatever it does today
    assert "(`dlpack`)" in comment
    assert "edit the report to add" in comment
    assert not any(words in comment.lower() for words in ("reproduced", "could not run"))
    assert bot.result(issue)["repro"] is None
    assert len(github.writes) <= 6
    assert sum("comments" in write for write in github.writes) == 1
