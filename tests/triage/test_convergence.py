"""Whatever happens on an issue, one Plan settles it, and none undoes what a person did."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.triage.thread import CONFIG, CRASH, VAGUE, WRONG_VALUE, Thread, cannot_run, fixed, reproduced

LABELS = ("type:bug", "type:feature", "crash", "TF 2.17", "stat:awaiting response", "comp:ops", "duplicate")
ROUTED = CONFIG + "routes: {kernels: {paths: [tensorflow/core], assignees: [kim, lee], labels: [crash]}}"
TEXTS = [
    CRASH,
    VAGUE,
    WRONG_VALUE,
    {**CRASH, "body": CRASH["body"].replace("2.17", "2.21")},
    {**CRASH, "title": "A vulnerability in Tile"},
    {"open": False},
    {"open": True},
    {"draft": True},
    {"draft": False},
]
SAID = [
    *("/repro", "/repro gpu", "/repro 2.17", "/test smoke", "/retriage", "/quiet", "/quiet off", "/help"),
    *("/assign", "/assign @ana @kim", "/unassign @sam", "/unassign @ana\n/assign @Ana", "/duplicate #2"),
    *("/label type:feature", "/label -type:bug, crash", "/label -stat:awaiting response", "Any news?"),
    *("/label -type:feature", CRASH["body"]),
]
VERDICTS = [
    reproduced(),
    reproduced("tensorflow/compiler/a.cc", memory_corruption=True),
    fixed(),
    cannot_run("needs-gpu"),
    cannot_run("needs-file"),
    cannot_run("unsupported-language"),
]
one_of = st.sampled_from
EVENTS = st.one_of(
    st.tuples(st.just("edit"), one_of(TEXTS)),
    st.tuples(st.just("change"), one_of(["add-label", "remove-label"]), one_of(LABELS)),
    st.tuples(st.just("change"), one_of(["assign", "unassign"]), one_of(["ana", "sam", "pat"])),
    st.tuples(st.just("say"), one_of(["mia", "rita", "eve"]), one_of(SAID)),
    st.tuples(st.just("run"), one_of(VERDICTS), one_of(["running", "done"])),
    st.tuples(st.just("delete"), st.integers(1, 4)),
    st.tuples(st.just("interrupt"), st.integers(0, 3)),
)


def happen(thread, kind, *details):
    if kind == "edit":
        thread.edit(**details[0])
    elif kind == "run":
        active = [run for run in thread.facts.runs if run.state in {"queued", "running"}]
        for run in active[:1]:
            thread.update_run(run.request.key, verdict=details[0], state=details[1])
    elif kind == "interrupt":
        thread.carry_out(thread.plan(), first=details[0])
    else:
        getattr(thread, kind)(*details)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(one_of(TEXTS[:3]), st.booleans(), st.lists(st.lists(EVENTS, max_size=3), min_size=3, max_size=8))
def test_one_plan_settles_an_issue_and_respects_people(text, is_pull_request, bursts):
    thread = Thread(
        ROUTED,
        repository={"labels": LABELS},
        is_pull_request=is_pull_request,
        changed_paths=("tensorflow/core/kernels/a.cc",) if is_pull_request else (),
        **text,
    )
    for burst in bursts:
        for event in burst:
            happen(thread, *event)
        by_people = [change for change in thread.facts.history if not change.ours]
        for action in thread.settle().actions:
            if action.rule != "command" and action.kind.endswith("label"):
                assert action.value not in {change.value for change in by_people}
            if action.rule != "command" and action.kind.endswith("assign"):
                assert not any(change.kind.endswith("assigned") for change in by_people)
