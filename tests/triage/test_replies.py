"""What the reporter adds in replies is part of the report. All on the default config."""

import pytest

from bot.triage.reading import report_of
from tests.triage.thread import CRASH, SCRIPT, VAGUE, Thread

OTHER = SCRIPT.replace("-1", "-2")


def report(thread):
    return report_of(thread.facts, thread.profile)


def test_a_crash_and_script_in_a_reply_are_run_and_never_forgotten():
    thread = Thread("", **VAGUE)
    assert not thread.settle().runs
    thread.say("rita", f"Sorry. On TensorFlow 2.17.0:\n{SCRIPT}\n```\nSegmentation fault (core dumped)\n```")
    plan = thread.settle()
    assert (len(plan.runs), plan.environment.version) == (1, "2.17.0") and plan.symptoms
    assert report(thread).log == "Segmentation fault (core dumped)"
    for _ in range(60):
        thread.say("rita", "Any news?")
    later = thread.settle()
    assert (later.script, later.symptoms, later.runs) == (plan.script, plan.symptoms, ())


@pytest.mark.parametrize(
    ("author", "reply"),
    [
        ("mia", f"It segfaults:\n{SCRIPT}"),
        (
            "rita",
            "".join(f"> {line}\n" for line in f"Does it segfault?\n{SCRIPT}".split("\n")) + "\nI will see.",
        ),
        ("rita", f"Soon.\r\n\r\nOn Mon, 4 Jan 2027, Mia wrote:\r\nDoes it segfault?\r\n{SCRIPT}"),
        ("rita", "/repro tensorflow 2.19.0 segfault"),
    ],
)
def test_the_words_of_others_and_commands_are_not_the_reporters(author, reply):
    thread = Thread("", **VAGUE)
    thread.say(author, reply)
    plan = thread.plan()
    assert (plan.script, plan.symptoms, plan.environment.version) == (None, (), None)


@pytest.mark.parametrize(
    ("words", "taken", "left_out"),
    [
        ("Sorry, here is the corrected script:", "-2", 0),
        ("This crashes too:", "-1", 1),
        ("My workaround:", "-1", 0),
    ],
)
def test_only_a_plain_correction_replaces_the_script(words, taken, left_out):
    thread = Thread("", **CRASH)
    thread.say("rita", f"{words}\n{OTHER}")
    script = report(thread).script
    assert (f"[{taken}]" in script.source, script.left_out) == (True, left_out)


@pytest.mark.parametrize(
    ("reply", "has"), [(SCRIPT, "[-1]"), ("```\ndef times():\n    return [-3]\n```", "[-3]")]
)
def test_a_fragment_is_replaced_or_completed(reply, has):
    thread = Thread("", title="Tile segfaults", body=SCRIPT.replace("[-1]", "times()"))
    thread.say("rita", reply)
    assert has in report(thread).script.source


def test_a_reply_fills_in_the_version_and_does_not_change_it():
    thread = Thread("", **VAGUE)
    thread.say("rita", "2.17.0")
    thread.say("rita", "It also fails on TensorFlow 2.19.0 with Python 3.11.")
    assert (report(thread).environment.version, report(thread).environment.python) == ("2.17.0", "3.11")


@pytest.mark.parametrize(
    ("title", "words", "asks"),
    [
        ("Training dies", "", True),
        ("Training dies", "OS: Android 14", False),
        ("The unit tests die", "", False),
        ("Training dies", "bazel run //a:b", False),
        ("Training dies", "See https://github.com/a/b/blob/main/c.cc#L4", False),
        ("Training dies", "[all.zip](https://github.com/user-attachments/files/1/all.zip)", False),
    ],
)
def test_a_script_is_asked_for_only_where_it_could_help(title, words, asks):
    plan = Thread("", title=title, body=f"{words}\n```\nSegmentation fault (core dumped)\n```").settle()
    assert (plan.diagnosis == "missing-script", plan.awaiting_reporter) == (asks, asks)
