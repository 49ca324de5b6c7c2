from dataclasses import replace

import pytest

from bot.findings import Run, SuiteRun, TestResult, Verdict
from bot.store.run_records import request_of
from bot.store.tables import RunRow
from bot.triage.facts import RunRecord, RunRequest
from tests.triage.thread import (
    CONFIG,
    CRASH,
    SCRIPT,
    VAGUE,
    WRONG_VALUE,
    Thread,
    actions,
    cannot_run,
    fixed,
    reproduced,
)


def judged(verdict, config=CONFIG):
    thread = Thread(config, **CRASH)
    thread.settle()
    thread.finish(verdict)
    return thread


def watch(thread, verdict):
    request = RunRequest(f"watch:{len(thread.facts.runs)}", versions=("2.17.0", "2.22.0"))
    thread.set(runs=(*thread.facts.runs, RunRecord(request, "done", verdict=verdict)))
    return thread.settle()


@pytest.mark.parametrize(
    "title", ["Tile segfaults", "Tile hangs", "Tile runs out of memory", "Tile leaks memory"]
)
def test_a_crash_report_with_a_script_is_run(title):
    (run,) = Thread(title=title, body=SCRIPT).settle().runs
    assert (run.kind, run.device, run.needs_approval, run.requested_by) == ("repro", "cpu", False, None)


@pytest.mark.parametrize(
    ("config", "title", "runs"),
    [
        ("", WRONG_VALUE["title"], 1),
        ("", "Feature request: let Tile take a negative count", 1),  # only a run can tell
        ("", "Typo in the documentation of Tile", 0),
        ("repro: {reports: checklists}", WRONG_VALUE["title"], 0),
        ("repro: {reports: checklists}", "Tile hangs", 1),
        ("checklists: {hang: {run: false}}", "Tile hangs", 0),
        ("checklists: {hang: {run: false}}", WRONG_VALUE["title"], 1),
    ],
)
def test_every_bug_report_with_a_script_is_run_unless_the_config_narrows_that(config, title, runs):
    plan = Thread(config, title=title, body=CRASH["body"]).plan()
    assert (len(plan.runs), plan.comment) == (runs, None)


@pytest.mark.parametrize(
    ("who", "author", "runs"), [("maintainers", "rita", 0), ("maintainers", "tri", 1), ("nobody", "mia", 0)]
)
def test_the_config_restricts_who_gets_a_run(who, author, runs):
    assert len(Thread(f"repro: {{automatic: {who}}}", author=author, **CRASH).plan().runs) == runs


def test_an_edit_of_prose_starts_nothing_and_edits_of_the_script_are_limited():
    thread = judged(reproduced())
    thread.edit(body="Sorry, a typo.\n\n" + thread.issue.body)
    assert thread.settle().runs == ()
    for number in range(2, 9):
        thread.edit(body=CRASH["body"].replace("[-1]", f"[-{number}]"))
        thread.settle()
    assert len(thread.facts.runs) == 4


def test_an_undone_edit_brings_its_verdict_back():
    thread = judged(reproduced())
    thread.edit(body=CRASH["body"].replace("[-1]", "[1]"))
    thread.settle()
    thread.finish(cannot_run("script-error"))
    thread.edit(**CRASH)
    assert thread.settle().comment.startswith("**Reproduced")


def test_a_script_in_the_reporters_answer_is_run_but_not_a_strangers():
    thread = Thread(title="Training segfaults", body=VAGUE["body"])
    thread.settle()
    thread.say("passer-by", SCRIPT)
    assert thread.settle().runs == ()
    thread.say("rita", f"Here it is:\n\n{SCRIPT}")
    plan = thread.settle()
    assert len(plan.runs) == 1 and "raw_ops.Tile" in plan.script


def test_a_crash_costs_six_writes_to_its_verdict_even_with_a_new_assignee():
    thread = Thread(CONFIG + "routes: {kernels: {paths: [tensorflow/core], assignees: [kim]}}", **CRASH)
    assert thread.settle().comment is None
    assert thread.finish(state="running").actions == ()
    thread.finish(reproduced())
    assert thread.issue.assignees == ("kim",) and thread.writes == 6


def test_a_verdict_in_progress_is_neither_posted_nor_labelled():
    thread = Thread("", **CRASH)
    thread.settle()
    clean = Verdict(verdict="not-reproduced", runs=[Run(version="2.22.0", outcome="ok")], pending=["2.17.0"])
    for so_far in (clean, reproduced(pending=["bisecting"])):
        assert thread.finish(so_far, "running").actions == ()
    assert thread.comment() is None
    assert thread.finish(fixed()).comment.startswith("**Fixed")


def test_a_cancelled_rerun_leaves_the_verdict_as_it_was():
    thread = judged(fixed(), "")
    before = thread.comment()
    thread.command("/repro")
    for state in ("running", "cancelled", "failed"):
        plan = thread.finish(reproduced(pending=["2.22.0"]), state)
        assert plan.comment.startswith(before.partition("\n")[0]) and actions(plan, "add-label") == []
        assert {key for _, key in actions(plan, "comment")} <= {"main"}


def test_a_command_on_an_unrun_script_runs_it_once():
    thread = Thread("", **CRASH)
    thread.command("/repro")
    assert [(run.request.origin, run.request.requested_by) for run in thread.facts.runs] == [
        ("command", "mia")
    ]


@pytest.mark.parametrize(
    ("key", "told"),
    [
        ("auto:ab12", ("triage", "ab12", None)),
        ("gpu:ab12", ("triage", "ab12", None)),
        ("suite:cpu:ab12", ("triage", None, None)),
        ("comment:7:2", ("command", None, "comment:7")),
        ("order:3", ("command", None, "order:3")),
        ("watch:2.22.0", ("watch", None, None)),
        ("sweep:ab12", ("sweep", None, None)),
    ],
)
def test_a_request_stored_without_an_origin_gets_it_from_its_key(key, told):
    request = request_of(RunRow(request={"key": key}))
    assert (request.origin, request.script, request.command) == told


def test_the_same_crash_is_named():
    thread = judged(reproduced())
    thread.set(same_crash_as=(3,), likely_duplicate_of=5)
    comment = thread.settle().comment
    assert "same crash as #3" in comment and "#5" not in comment


def test_only_a_changed_verdict_gets_a_new_comment():
    thread = judged(reproduced())
    assert watch(thread, reproduced()).actions == ()
    assert watch(thread, cannot_run("install-failed")).actions == ()
    main, notice = (action for action in watch(thread, fixed()).actions if action.kind == "comment")
    assert (main.value, notice.value[:8]) == ("main", "verdict:") and "Fixed" in notice.body


def test_a_run_that_lacks_the_failing_release_is_shown_beside_the_verdict():
    thread = judged(reproduced())
    thread.command("/repro 2.13")
    plan = thread.finish(Verdict(verdict="not-reproduced", runs=[Run(version="2.13.0", outcome="ok")]))
    assert actions(plan) == [("comment", "main")]
    assert plan.comment.startswith("**Reproduced") and "**Not reproduced" in plan.comment


def test_a_fault_that_shows_on_one_device_stands():
    thread = judged(reproduced())
    thread.command("/repro gpu")
    assert thread.finish(fixed()).comment.startswith("**Reproduced")


def test_a_deleted_comment_stays_deleted():
    thread = judged(reproduced())
    thread.delete(thread.facts.comments[0].id)
    assert actions(watch(thread, fixed()), "comment") == []


def test_a_gpu_run_waits_for_a_maintainer_and_then_for_a_worker():
    thread = judged(cannot_run("needs-gpu"))
    gpu = thread.facts.runs[-1]
    assert (gpu.request.device, gpu.state) == ("gpu", "awaiting-approval")
    assert thread.comment() is None  # it waits on the dashboard
    assert "Only a maintainer" in thread.command("/repro gpu", "rita")
    thread.command("/repro gpu")
    assert [run.state for run in thread.facts.runs] == ["done", "queued"]
    assert "waiting for a GPU worker" in thread.finish(state="queued", has_worker=False).comment
    assert "waiting" not in thread.finish(reproduced()).comment


@pytest.mark.parametrize(("setting", "states"), [("automatic", ["done", "queued"]), ("never", ["done"])])
def test_the_config_decides_on_gpu_runs(setting, states):
    thread = judged(cannot_run("needs-gpu"), f"repro: {{gpu: {setting}}}")
    assert [run.state for run in thread.facts.runs] == states


def test_nothing_is_promised_where_nothing_can_run():
    thread = Thread(can_run=False, **CRASH)
    assert thread.plan().comment is None
    thread.say("mia", "/repro")
    plan = thread.plan()
    assert "does not start runs" in plan.actions[-1].body
    assert not any(run.requested_by for run in plan.runs)


def test_the_suite_gives_counts_and_failures_and_no_verdict():
    thread = Thread("repro: {reports: checklists}", **WRONG_VALUE)
    assert "Did you mean `dlpack`" in thread.command("/test dlpak")
    thread.command("/test DLPack")
    assert thread.facts.runs[-1].request.areas == ("dlpack",)
    good = TestResult(id="dlpack.shape", area="dlpack", device="cpu", outcome="passed")
    bad = good.model_copy(update={"id": "dlpack.deleter", "outcome": "crashed", "reason": "@all `x`\n# y"})
    suite = (SuiteRun(version="2.17.0", tests=[good, bad]), SuiteRun(version="2.22.0", error="no wheel"))
    comment = thread.finish(suite=suite).comment
    assert "| `2.17.0` | CPU | 1 | 0 | 1 | 0 |" in comment
    assert "- `dlpack.deleter` crashed on `2.17.0` (CPU): `@all 'x' # y`" in comment
    assert "could not be run on `2.22.0`" in comment
    assert "dlpack.shape" not in comment and "reproduced" not in comment.lower()


def test_a_comment_stays_under_githubs_limit_with_whole_sections():
    routes = ", ".join(f"r{n}: {{paths: [a], comment: '{str(n) * 9000}'}}" for n in range(9))
    thread = Thread(f"routes: {{{routes}}}", title="Tidy", is_pull_request=True, changed_paths=("a",))
    comment = thread.settle().comment
    assert len(comment) < 60_000 and "more than fits" in comment


def test_a_plan_survives_being_stored():
    plan = replace(judged(reproduced()).plan(), approved_runs=("gpu:1",))
    assert type(plan).from_json(plan.to_json()) == plan


def test_that_nothing_could_be_run_is_said_only_to_someone_who_asked():
    thread = judged(cannot_run("unsupported-language"))
    assert thread.comment() is None
    thread.command("/repro")
    assert "Could not run" in thread.finish(cannot_run("unsupported-language")).comment


def test_a_missing_file_comes_with_a_question():
    assert "Could you edit the script" in judged(cannot_run("needs-file")).comment()


@pytest.mark.parametrize(
    ("claim", "reason", "said"),
    [
        ("exception", "needs-file", "makes its own data"),
        ("wrong-result", "output-changed", "Output changed"),
        ("wrong-result", "nothing-to-check", None),
        ("exception", "script-error", None),
        ("crash", "needs-package", None),
        ("exception", "needs-package", None),
        ("exception", "other-error", None),
        ("wrong-result", "needs-gpu", None),
        (None, "nothing-to-check", None),
    ],
)
def test_a_run_that_judged_nothing_is_told_only_if_it_is_news_or_the_reporter_alone_can_help(
    claim, reason, said
):
    comment = judged(Verdict(verdict="cannot-run", reason=reason, claim=claim, evidence="None.")).comment()
    assert said in comment if said else comment is None
