from datetime import UTC, datetime

import pytest

from tests.triage.thread import CONFIG, CRASH, SCRIPT, WRONG_VALUE, Thread, actions, reproduced

KERNELS = CONFIG + "routes: {kernels: {paths: [tensorflow/core/kernels], assignees: [kim]}}"


def pull_request(*paths, config=CONFIG, **more):
    return Thread(config, title="Tidy", is_pull_request=True, changed_paths=paths, **more)


def test_the_least_loaded_of_the_pool_gets_it_with_the_reason():
    plan = Thread(repository={"load": {"ana": 5, "bo": 2}}, **WRONG_VALUE).settle()
    assert plan.assignees == ("bo",)
    assert "least loaded of 2, with 2 open" in next(a.reason for a in plan.actions if a.kind == "assign")


def test_equal_loads_take_turns():
    assert {Thread(number=number, **WRONG_VALUE).plan().assignees for number in (1, 2)} == {("ana",), ("bo",)}


def test_people_who_are_away_or_gone_are_passed_over_by_name():
    config = "assignees: [ana, bo, cy]\naway: [{login: ANA, until: 2027-01-01}]"
    repository = {"is_assignable": lambda login: login != "bo", "load": {"cy": 9}}
    thread = Thread(config, repository=repository, **WRONG_VALUE)
    (assign,) = (action for action in thread.plan().actions if action.kind == "assign")
    assert assign.value == "cy"
    assert "ana is away" in assign.reason and "bo cannot be assigned" in assign.reason
    thread.set(now=datetime(2027, 1, 2, tzinfo=UTC))
    assert thread.plan().assignees == ("ana",)


def test_a_route_with_nobody_available_falls_back_to_the_pool():
    assert Thread(CONFIG + "away: [sam]", **CRASH).plan().assignees == ("ana",)


@pytest.mark.parametrize(
    "title", ["Segmentation fault in tile", "Aborted (core dumped)", "tile leaks memory"]
)
def test_segfault_memory_assigns_but_makes_no_security_report(title):
    plan = Thread(title=title, body=SCRIPT).plan()
    assert (plan.routes, plan.assignees, plan.security) == (("segfault-memory",), ("sam",), False)


def test_a_source_path_in_the_log_routes_an_issue():
    log = "```\n2024-01-01 10:00:00.1: F tensorflow/compiler/xla/shape.cc:10] Check failed: rank > 0\n```"
    assert Thread(title="It dies", body=log).plan().assignees == ("cleo",)


@pytest.mark.parametrize(
    ("path", "routes", "assignees"),
    [
        ("tensorflow/compiler/jit/flags.cc", ("compiler",), ("cleo",)),
        ("tensorflow/compiler", ("compiler",), ("cleo",)),
        ("tensorflow/compiler_tools/a.cc", (), ()),
        ("third_party/tensorflow/compiler/a.cc", (), ()),
        ("tensorflow/c/experimental/filesystem/a.cc", ("filesystem",), ("sam",)),
        ("tensorflow/security/README.md", ("security",), ("sam",)),
    ],
)
def test_pull_requests_go_by_whole_segments(path, routes, assignees):
    plan = pull_request(path).settle()
    assert (plan.routes, plan.assignees, plan.comment, plan.runs) == (routes, assignees, None, ())


def test_the_route_with_most_files_assigns_and_each_route_reviews():
    paths = ["tensorflow/c/experimental/filesystem/a", "tensorflow/compiler/a", "tensorflow/compiler/b"]
    plan = pull_request(*paths).settle()
    assert (plan.assignees, plan.reviewers) == (("cleo",), ("cleo", "sam"))


def test_the_narrowest_route_wins():
    config = "routes: {all: {paths: ['**'], assignees: ana}, py: {paths: 'src/**/*.py', assignees: bo}}"
    assert pull_request("src/a/b.py", config=config).plan().assignees == ("bo",)
    assert pull_request("src/a/b.pyc", config=config).plan().assignees == ("ana",)


def test_reviewers_are_asked_once_never_the_author_and_not_on_a_draft():
    config = "routes: {docs: {paths: [docs], reviewers: [Rita, dee, org/writers]}}"
    thread = pull_request("docs/a.md", config=config, draft=True)
    assert thread.settle().reviewers == ()
    thread.edit(draft=False)
    assert actions(thread.settle()) == [("request-review", "dee"), ("request-review", "org/writers")]
    thread.edit(reviewers=())  # as when they have reviewed
    assert thread.plan().actions == ()


def test_a_routes_comment_is_for_pull_requests():
    config = "tflite_micro_path: [tensorflow/lite/micro]\ntflite_micro_comment: Read the guide."
    assert (
        pull_request("tensorflow/lite/micro/a.c", config=config).plan().comment.startswith("Read the guide.")
    )
    assert pull_request("tensorflow/lite/a.c", config=config).plan().comment is None


def test_the_owner_of_the_crash_replaces_our_assignee_once():
    thread = Thread(KERNELS, **CRASH)
    assert thread.settle().assignees == ("sam",)
    assert actions(thread.finish(reproduced()), "assign", "unassign") == [
        ("assign", "kim"),
        ("unassign", "sam"),
    ]
    thread.command("/repro")
    thread.finish(reproduced("tensorflow/compiler/a.cc"))
    assert thread.issue.assignees == ("kim",)


def test_the_crash_goes_through_codeowners_but_not_to_the_owner_of_everything():
    for codeowners, assignee in (("* @boss\n/tensorflow/core/ @org/core @kim", "kim"), ("* @boss", "sam")):
        thread = Thread(repository={"codeowners": codeowners}, **CRASH)
        thread.settle()
        thread.finish(reproduced())
        assert thread.issue.assignees == (assignee,)


@pytest.mark.parametrize(
    "decide",
    [
        lambda thread: thread.change("assign", "pat"),
        lambda thread: thread.change("unassign", "sam"),
        lambda thread: thread.command("/assign @pat"),
        lambda thread: thread.command("/assign @sam"),
        lambda thread: thread.order("/unassign sam"),
    ],
)
def test_the_crash_never_overrules_a_persons_choice(decide):
    thread = Thread(KERNELS, **CRASH)
    thread.settle()
    decide(thread)
    assert actions(thread.finish(reproduced(memory_corruption=True)), "assign", "unassign") == []


def test_an_assignee_with_no_history_is_a_persons():
    assert actions(Thread(assignees=("pat",), **CRASH).settle(), "assign", "unassign") == []


@pytest.mark.parametrize("state", [{"open": False}, {"locked": True}])
def test_closed_and_locked_issues_are_left_alone(state):
    plan = Thread(**CRASH, **state).plan()
    assert (plan.actions, plan.runs, plan.routes) == ((), (), ())
