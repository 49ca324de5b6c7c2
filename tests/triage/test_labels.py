import pytest

from tests.triage.thread import (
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

AWAITING = "stat:awaiting response"


def test_labels_are_the_repositorys_own_spellings_and_none_is_invented():
    existing = ("Bug", "TF2.17", "TF 2.1", "subtype:Ubuntu/Linux", "wontfix")
    plan = Thread(repository={"labels": existing}, **CRASH).settle()
    assert plan.labels == ("Bug", "TF2.17", "subtype:Ubuntu/Linux")


def test_the_first_component_that_the_title_names_gets_the_label():
    labels = Thread(title="TFLite is wrong on the GPU", body=SCRIPT).plan().labels
    assert [label for label in labels if label.startswith("comp:")] == ["comp:lite"]


def test_an_edit_writes_only_the_difference():
    thread = Thread(**WRONG_VALUE)
    thread.settle()
    thread.edit(body=thread.issue.body.replace("2.17.0", "2.21.0"))
    assert actions(thread.settle()) == [("add-label", "TF 2.21"), ("remove-label", "TF 2.17")]


def test_what_a_person_removed_stays_off_and_what_they_added_stays_on():
    thread = Thread(**CRASH)
    thread.settle()
    thread.change("remove-label", "TF 2.17")
    thread.change("remove-label", "crash")
    thread.change("add-label", "crash")
    assert thread.plan().actions == ()
    thread.edit(title=WRONG_VALUE["title"])
    assert actions(thread.plan(), "add-label", "remove-label") == []


def test_a_persons_label_settles_its_family_and_the_kind():
    plan = Thread(labels=("enhancement", "TF 2.9"), **VAGUE).settle()
    assert (plan.kind, plan.labels, plan.comment) == ("feature", (), None)
    assert "TF 2.17" not in Thread(labels=("tf2.9",), **CRASH).settle().labels


@pytest.mark.parametrize(
    ("lines", "label"), [(0, "size:XS"), (10, "size:S"), (999, "size:L"), (5000, "size:XL")]
)
def test_a_pull_request_gets_its_size_and_paths(lines, label):
    paths = ("tensorflow/core/kernels/data/a.cc",)
    thread = Thread(title="Fix a segfault", is_pull_request=True, changed_lines=lines, changed_paths=paths)
    assert thread.settle().labels == (label, "comp:data")


def test_awaiting_is_set_by_our_question_and_cleared_by_the_reporter_alone():
    thread = Thread(repository={"labels": ()}, **VAGUE)
    assert thread.settle().awaiting_reporter
    thread.say("passer-by", "Same here")
    thread.command("/help", "rita")
    assert AWAITING in thread.issue.labels
    thread.say("rita", "It happens on Tuesdays.")
    assert actions(thread.settle()) == [("remove-label", AWAITING)]


def test_an_edit_that_answers_clears_awaiting_and_it_is_not_set_again():
    thread = Thread(**VAGUE)
    thread.settle()
    thread.edit(**WRONG_VALUE)
    thread.settle()
    assert AWAITING not in thread.issue.labels and "no longer applies" in thread.comment()
    thread.edit(**VAGUE)
    assert AWAITING not in thread.settle().labels


def test_nothing_is_asked_in_the_middle_of_a_conversation():
    thread = Thread(**VAGUE)
    thread.say("mia", "Which version?")
    plan = thread.settle()
    assert (plan.comment, plan.awaiting_reporter) == (None, False)


def test_a_missing_file_is_asked_for_and_a_reproduced_crash_waits_for_nobody():
    thread = Thread(repository={"labels": ()}, **CRASH)
    thread.settle()
    assert thread.finish(cannot_run("needs-file")).labels == (AWAITING,)
    thread.command("/repro")
    assert thread.finish(reproduced()).labels == ("keep-open",)
    thread.command("/repro")
    assert thread.finish(fixed()).labels == ()


def test_an_answer_clears_awaiting_on_a_quiet_issue_too():
    thread = Thread(**VAGUE)
    thread.settle()
    thread.command("/quiet")
    assert AWAITING in thread.issue.labels
    thread.say("rita", "It happens on Tuesdays.")
    assert actions(thread.settle()) == [("remove-label", AWAITING)]
