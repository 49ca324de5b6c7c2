from datetime import timedelta

import pytest

from bot.triage.commands.parsing import find_commands
from tests.triage.thread import CONFIG, CRASH, VAGUE, WRONG_VALUE, Thread, actions, reproduced

LABELS = {
    "labels": ("type:bug", "good first issue", "p1", "TF 2.17", "duplicate"),
    "url": "https://g.test/o/r",
}


@pytest.fixture
def thread():
    thread = Thread(CONFIG + "repro: {reports: checklists}", repository=LABELS, **WRONG_VALUE)
    thread.settle()
    return thread


@pytest.mark.parametrize(
    "body",
    [
        "> /quiet",
        "> she wrote\n/quiet",
        "```\n/quiet\n```",
        "~~~\n/quiet",
        "    /quiet",
        "`/quiet`",
        "`a span\n/quiet\nends here`",
        "<!--\n/quiet\n-->",
        "text <!--\n/quiet\n-->",
        "<pre>\n\n/quiet\n\n</pre>",
        "<blockquote>\n\n/quiet\n\n</blockquote>",
        "- item\n  /quiet",
        "try /quiet",
        "/quietly",
        "/test/data/file.txt",
    ],
)
def test_these_are_not_commands(body):
    assert find_commands(body) == ()


def test_commands_are_read_as_people_type_them():
    body = "Thanks!\r\n/Label  `a_b_c`, *x* \r\n\r\n> quote\r\n\r\n /assign\xa0@bo  \r\n/help"
    assert find_commands(body) == (("label", "`a_b_c`, *x*"), ("assign", "@bo"), ("help", ""))


@pytest.mark.parametrize("typed", ["/qu\N{LATIN SMALL LETTER DOTLESS I}et", "/QU\u0130ET"])
def test_a_name_with_a_turkish_i_is_a_slip_that_gets_a_hint(thread, typed):
    key = f"hint:{thread.say('mia', typed)}"
    thread.settle()
    assert "Did you mean `/quiet`?" in thread.comment(key)


def test_label_adds_and_removes_for_good(thread):
    reply = thread.command("/label Good First Issue, -type:bug, p2\n/label p1 -tf2.17", "tri")
    assert thread.issue.labels == ("good first issue", "p1")
    assert "no label `p2`" in reply and "Removed `type:bug`" in reply


def test_a_commands_decision_outlives_its_comment(thread):
    thread.command("/label p1, -type:bug")
    thread.delete(thread.facts.comments[0].id)
    assert thread.plan().actions == ()


def test_a_waiting_command_yields_to_a_later_change(thread):
    thread.say("mia", "/label p1")
    thread.change("add-label", "p1", "tri")
    thread.change("remove-label", "p1", "tri")
    assert actions(thread.settle(), "add-label") == []


def test_the_reply_comes_last_so_that_a_cut_off_command_is_finished(thread):
    thread.say("mia", "/label p1\n/assign @pat")
    plan = thread.plan()
    assert plan.actions[-1].value == "reply:1"
    thread.carry_out(plan, first=1)
    thread.settle()
    assert "p1" in thread.issue.labels and thread.issue.assignees == ("pat",)


def test_assign_replaces_our_choice_and_joins_a_persons(thread):
    assert thread.command("/assign") == "Assigned `mia` in place of `ana`."
    thread.command("/assign @pat please")
    assert thread.issue.assignees == ("mia", "pat")
    thread.command("/unassign @MIA @pat")
    assert thread.issue.assignees == ()


def test_assign_names_whom_it_cannot_assign():
    thread = Thread(repository={"is_assignable": lambda login: login != "ghost"}, **WRONG_VALUE)
    thread.settle()
    assert "`ghost` cannot be assigned" in thread.command("/assign @ghost")
    assert thread.issue.assignees == ("ana",)


@pytest.mark.parametrize(
    "text", ["/label p1", "/assign", "/quiet", "/duplicate #1", "/retriage", "/test smoke"]
)
def test_the_reporter_cannot_give_a_maintainers_command(thread, text):
    before = thread.issue
    assert "is for maintainers" in thread.command(text, "rita")
    assert (thread.issue, thread.facts.runs, thread.plan().duplicate_of) == (before, (), None)


def test_a_passer_by_is_answered_once_and_a_crowd_not_at_all(thread):
    assert "nothing was changed" in thread.command("/repro", "eve")
    assert thread.command("/help", "eve") is None
    assert sum(thread.command("/help", f"user{number}") is not None for number in range(15)) == 9
    assert thread.command("/help") is not None


def test_a_reporter_may_rerun_within_a_limit(thread):
    for _ in range(3):
        assert thread.command("/repro", "rita").startswith("Queued")
        assert "already under way" in thread.command("/repro")
        thread.finish(reproduced())
    assert "3 runs" in thread.command("/repro", "rita")
    assert thread.command("/repro v2.17.0, nightly").startswith("Queued")
    assert thread.facts.runs[-1].request.versions == ("2.17.0", "nightly")


@pytest.mark.parametrize("argument", ["evil-package==1", "2.17; rm", "1.1 1.2 1.3 1.4 1.5 1.6"])
def test_repro_takes_only_versions(thread, argument):
    assert "takes up to 5 versions" in thread.command(f"/repro {argument}")
    assert thread.facts.runs == ()


def test_two_runs_in_one_comment_have_keys_of_their_own(thread):
    thread.command("/repro\n/test smoke")
    assert [run.request.key for run in thread.facts.runs] == ["comment:1", "comment:1:2"]


def test_duplicate_marks_and_labels(thread):
    assert "Name another issue" in thread.command("/duplicate #8")
    assert "Name another issue" in thread.command("/duplicate https://g.test/other/repo/issues/3")
    assert thread.command("/duplicate of https://g.test/o/r/issues/3") == "Duplicate of #3"
    assert thread.plan().duplicate_of == 3 and "duplicate" in thread.issue.labels


def test_quiet_stops_all_but_commands_until_it_is_lifted():
    thread = Thread(**VAGUE)
    thread.settle()
    thread.command("/quiet")
    thread.edit(**CRASH)
    plan = thread.plan()
    assert (plan.actions, plan.runs) == ((), ())
    thread.command("/repro")
    assert actions(thread.finish(reproduced())) == [("comment", "main")]
    thread.command("/quiet off")
    assert "reproduced" in thread.issue.labels


def test_retriage_chooses_the_assignee_afresh(thread):
    thread.edit(**CRASH)
    assert thread.settle().assignees == ("ana",)
    thread.command("/retriage")
    assert thread.issue.assignees == ("sam",)


def test_an_order_gets_no_reply_and_needs_the_role(thread):
    assert thread.order("/label p1", role="read").actions == ()
    assert actions(thread.order("/label p1")) == [("add-label", "p1")]
    assert [run.key for run in thread.order("/repro").runs] == ["order:3"]


def test_old_commands_are_not_carried_out(thread):
    thread.say("mia", "/label p1")
    thread.set(commands_since=thread.facts.now)
    assert thread.plan().actions == ()
    thread.say("mia", "/label p1")
    thread.set(now=thread.facts.now + timedelta(days=8))
    assert thread.plan().actions == ()


def test_a_reply_repeats_typed_text_only_as_code(thread):
    reply = thread.command("/label @org/all #1 [x](http://e.test)")
    assert reply == "This repository has no label `@org/all #1 [x](http://e.test)`."


@pytest.mark.parametrize("typed", ["slow, sometimes, bug", '"slow, sometimes", bug', "bug, +Slow, sometimes"])
def test_label_spells_a_name_with_a_comma(typed):
    thread = Thread(title="It happens", repository={"labels": ("slow, sometimes", "slow", "bug")})
    thread.command(f"/label {typed}")
    assert set(thread.issue.labels) == {"slow, sometimes", "bug"}


def test_a_maintainers_unknown_command_gets_a_hint_and_other_bots_commands_only_one():
    thread = Thread(title="It happens")
    thread.say("rita", "/asign me")
    thread.say("mia", "/usr/bin/python is the wrong one\n\n```\n/lable bug\n```")
    assert actions(thread.settle(), "comment") == []
    slip = thread.say("mia", "/lable bug")
    thread.say("mia", "/retest")
    thread.settle()
    assert "Did you mean `/label`?" in thread.comment(f"hint:{slip}") and "`/help`" in thread.comment("hint")
    thread.say("mia", "/lgtm")
    assert actions(thread.settle(), "comment") == []
