import pytest

from tests.support import samples
from tests.triage.thread import CONFIG, CRASH, SCRIPT, Thread, actions, reproduced

REPORT = {
    "title": "Heap overflow in Tile",
    "body": f"It segfaults, and an attacker can use that.\n\n{SCRIPT}",
}
URL = "https://github.com/o/r"


def test_the_owners_are_told_and_the_reporter_is_sent_to_private_reporting():
    thread = Thread(repository={"url": URL, "private_reporting": True}, **REPORT)
    plan = thread.settle()
    assert (plan.security, plan.security_owners, plan.assignees) == (True, ("sam",), ("sam",))
    assert f"({URL}/security/advisories/new)" in plan.comment and "cc @sam" in plan.comment
    assert "keep-open" in plan.labels and "crash" not in plan.labels and not plan.awaiting_reporter
    assert not any(detail in plan.comment for detail in ("Tile", "attacker", "segfault"))


def test_without_private_reporting_it_points_to_the_policy_or_the_configured_place():
    assert f"({URL}/security/policy)" in Thread(repository={"url": URL}, **REPORT).plan().comment
    config = CONFIG + "security: {report_to: security@example.org}"
    assert "in private: security@example.org" in Thread(config, **REPORT).plan().comment


def test_its_verdict_stays_out_of_public_even_after_the_details_are_edited_away():
    thread = Thread(**REPORT)
    thread.settle()
    assert thread.finish(reproduced()).actions == ()
    thread.edit(**CRASH)
    plan = thread.settle()
    assert plan.security and "Reproduced" not in plan.comment
    thread.command("/retriage")
    assert "Reproduced" in thread.comment()


@pytest.mark.parametrize("text", ["It segfaults", "free(): invalid pointer", "This is not a security issue"])
def test_a_crash_alone_is_no_security_report(text):
    assert not Thread(title="Tile", body=text).plan().security


def test_memory_corruption_goes_to_the_owners_with_nothing_telltale_in_public():
    threads = [Thread("assignees: [ana]\nsecurity: {owners: [sam]}", **CRASH) for _ in range(2)]
    for thread in threads:
        thread.settle()
    ordinary = threads[0].finish(reproduced())
    corrupting = threads[1].finish(reproduced(memory_corruption=True, minimized="exploit()"))
    assert (corrupting.security, corrupting.security_owners) == (True, ("sam",))
    assert actions(corrupting, "assign", "unassign") == [("assign", "sam"), ("unassign", "ana")]
    assert corrupting.labels == ordinary.labels
    assert corrupting.comment.startswith("**Reproduced")
    assert not any(
        word in corrupting.comment.lower() for word in ("exploit", "security", "corrupt", "private")
    )


@pytest.mark.parametrize(
    ("title", "is_security"),
    [("Typo in the advisory for CVE-2024-12345", False), ("The fix for CVE-2024-12345 is incomplete", True)],
)
def test_a_slip_in_a_published_advisory_is_no_security_report(title, is_security):
    assert Thread(title=title, body="It describes the vulnerability.").plan().security == is_security


@pytest.mark.parametrize("space", ["\xa0", "\u202f", "\u2009"])
def test_a_space_that_only_looks_like_one_loses_nothing(space):
    def plan(space):
        body = samples.form("A security issue: remote code execution after a segmentation fault.")
        found = Thread(
            title="Tile has a heap overflow".replace(" ", space), body=body.replace(" ", space)
        ).plan()
        return found.routes, found.environment, found.symptoms, found.labels, found.fields

    assert plan(space) == plan(" ") and "security" in plan(" ")[0]
