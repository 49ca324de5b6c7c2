"""Each of Reprobot's manners, from a webhook to what GitHub then holds."""

import pytest
from markdown_it import MarkdownIt

from bot.store.tables import RunRow
from tests.support import samples
from tests.support.github_state import Delivery

AWAITING = "stat:awaiting response"
STALE_EXEMPT = "keep-open"


def triaged(bot, repo, report, **more):
    issue = repo.open_issue(*report, **more)
    bot.settle()
    return issue


def say(bot, issue, text, by):
    issue.comment(text, by)
    bot.settle()


def test_a_label_that_someone_removed_is_not_added_again(bot, repo):
    issue = triaged(bot, repo, samples.crash_report())
    issue.unlabel("type:bug", by="ana")
    issue.edit(body=issue.body + "\n\nStill happening.")
    say(bot, issue, "/retriage", "ana")
    assert "type:bug" not in issue.labels
    assert "TF 2.17" in issue.labels


def test_a_label_that_someone_added_is_not_removed(bot, repo):
    issue = repo.open_issue(*samples.crash_report())
    issue.label("TF 2.17", by="ana")
    issue.label("wontfix", by="ana")
    bot.settle()
    issue.edit(body=issue.body.replace("2.17.0", "2.21.0"))
    bot.settle()
    assert {"TF 2.17", "wontfix"} <= set(issue.labels)


def test_whom_someone_assigned_is_not_changed_even_by_the_crash(bot, github):
    repo = samples.add_repo(github, files={"CODEOWNERS": "/tensorflow/core/kernels/ @kim\n"})
    theirs = repo.open_issue(*samples.crash_report())
    theirs.assign("ben", by="ana")
    ours = triaged(bot, repo, samples.crash_report())
    for issue in (theirs, ours):
        bot.finish_run(issue, samples.verdict(source_path="tensorflow/core/kernels/training_ops.cc"))
    assert theirs.assignees == ["ben"]
    assert ours.assignees == ["kim"]


def test_after_someone_unassigns_our_choice_nobody_is_assigned(bot, repo):
    issue = triaged(bot, repo, samples.vague_report())
    issue.unassign(issue.assignees[0], by="admin")
    issue.edit(title="Wrong values in rows")
    bot.settle()
    assert issue.assignees == []


def test_with_a_persons_token_that_persons_own_decisions_stand(github, repo, make_bot):
    bot = make_bot(**github.token_settings("admin"))
    issue = triaged(bot, repo, samples.vague_report())
    issue.unlabel("type:bug", by="admin")
    bot.settle()
    issue.edit(body=samples.crash_report()[1])
    bot.settle()
    assert "type:bug" not in issue.labels
    assert AWAITING not in issue.labels  # ours, and so ours to remove


def test_our_own_events_cost_no_request(bot, github, repo):
    issue = triaged(bot, repo, samples.vague_report())
    assert issue.bot_comments
    assert github.requests.count(f"GET {issue.path}") == 1


def test_an_edit_writes_only_the_difference(bot, github, repo):
    issue = triaged(bot, repo, samples.install_report())
    github.writes.clear()
    issue.edit(body=issue.body.replace("2.17.0", "2.16.1"))
    bot.settle()
    assert github.writes == [f"DELETE {issue.path}/labels/TF%202.17"]


def test_a_comment_that_someone_deleted_is_not_posted_again(bot, repo):
    issue = triaged(bot, repo, samples.vague_report())
    issue.delete_comment(issue.comments[0], by="ana")
    issue.edit(title="Wrong values in rows")
    bot.settle()
    assert issue.comments == []


def test_an_issue_from_before_the_install_is_left_alone_until_someone_asks(bot, github, repo):
    issue = repo.open_issue(*samples.vague_report(), created_at="2021-03-01T10:00:00Z")
    issue.comment("/label wontfix", "ana")["created_at"] = "2021-03-02T10:00:00Z"
    github.outbox.clear()
    say(bot, issue, "Me too.", "stranger")
    assert github.writes == []
    say(bot, issue, "/retriage", "ana")
    assert "type:bug" in issue.labels
    assert "wontfix" not in issue.labels


def test_commands_are_carried_out_and_each_is_answered_once(bot, repo):
    first = triaged(bot, repo, samples.vague_report())
    issue = triaged(bot, repo, samples.crash_report())
    commands = [
        "/label wontfix",
        "/assign @kim",
        "/unassign @kim",
        f"/duplicate #{first.number}",
        "/repro",
        "/help",
    ]
    bot.finish_run(issue, samples.verdict())
    seen = []
    for count, command in enumerate(commands, 1):
        say(bot, issue, command, "tia")
        seen.append("kim" in issue.assignees)
        assert sum("reprobot:reply" in comment for comment in issue.bot_comments) == count
    assert seen[1:3] == [True, False]
    assert {"wontfix", "duplicate"} <= set(issue.labels)
    assert [run.request["requested_by"] for run in bot.runs(issue) if run.kind == "repro"][-1] == "tia"
    assert "/retriage" in issue.bot_comments[-1]


def test_quiet_stops_our_writes(bot, github, repo):
    issue = triaged(bot, repo, samples.crash_report())
    say(bot, issue, "/quiet", "ana")
    github.writes.clear()
    bot.finish_run(issue, samples.verdict())
    assert github.writes == []


def test_a_stranger_cannot_give_commands(bot, repo):
    issue = triaged(bot, repo, samples.crash_report())
    asked = len(bot.runs(issue))
    say(bot, issue, "/label wontfix\n/assign @kim\n/repro", "stranger")
    assert "wontfix" not in issue.labels
    assert "kim" not in issue.assignees
    assert len(bot.runs(issue)) == asked


def test_a_reporter_may_rerun_their_own_report_within_a_limit(bot, repo):
    issue = triaged(bot, repo, samples.crash_report())
    for _ in range(5):
        if any(run.state == "queued" and run.kind == "repro" for run in bot.runs(issue)):
            bot.finish_run(issue, samples.verdict())
        say(bot, issue, "/repro", "reporter")
    assert sum(run.request["requested_by"] == "reporter" for run in bot.runs(issue)) == 3


@pytest.mark.parametrize("text", ["> /label wontfix", "```\n/label wontfix\n```", "`/label wontfix`"])
def test_commands_in_quotes_or_code_do_nothing(bot, github, repo, text):
    issue = triaged(bot, repo, samples.install_report())
    github.writes.clear()
    say(bot, issue, text, "admin")
    assert github.writes == []


def test_awaiting_response_is_set_when_we_ask_and_cleared_by_the_reporters_answer(bot, repo):
    issue = triaged(bot, repo, samples.vague_report())
    say(bot, issue, "Same here.", "stranger")
    assert AWAITING in issue.labels
    say(bot, issue, "I cannot share the code, sorry.", "reporter")
    assert AWAITING not in issue.labels
    assert len(issue.bot_comments) == 1


def test_a_reproduced_crash_and_a_security_report_never_await_a_response(bot, repo):
    crash = triaged(bot, repo, samples.crash_report())
    bot.finish_run(crash, samples.verdict())
    body = samples.form("This vulnerability allows remote code execution through a crafted model.")
    security = triaged(bot, repo, ("Security vulnerability in the model loader", body))
    for issue in (crash, security):
        assert AWAITING not in issue.labels
        assert STALE_EXEMPT in issue.labels
    assert security.assignees == ["sam"]
    assert "crafted" not in security.bot_comments[0]


def test_only_a_changed_verdict_gets_a_new_comment(bot, repo):
    issue = triaged(bot, repo, samples.crash_report())
    bot.finish_run(issue, samples.verdict())
    counts = []
    for name in ("reproduced", "fixed"):
        bot.order(issue, "/repro")
        bot.finish_run(issue, samples.verdict(name))
        counts.append(len(issue.bot_comments))
    assert counts == [1, 2]
    assert all("fixed" in comment.lower() for comment in issue.bot_comments)


def test_quoted_text_stays_inert_and_the_comment_stays_small(bot, repo):
    hostile = "@everyone #123 ``` </details> <!-- reprobot:main --> [x](https://example.invalid)"
    issue = triaged(bot, repo, samples.crash_report())
    verdict = samples.verdict(minimized=f"# {hostile}\n" * 3000)
    output = f"F0000 tensor.cc:1] Check failed: {hostile}\n```\n{hostile}\n" * 3000
    runs = [run.model_copy(update={"output": output}) for run in verdict.runs]
    bot.finish_run(issue, verdict.model_copy(update={"runs": runs}))
    (comment,) = issue.bot_comments
    assert "@everyone" in comment
    assert comment.count("<!-- reprobot:") == 1
    blocks = [token for token in MarkdownIt().enable("table").parse(comment) if token.type != "fence"]
    live = [part for block in blocks for part in block.children or [block] if part.type != "code_inline"]
    assert not [part.content for part in live if "@everyone" in part.content or "#123" in part.content]


def test_a_forged_marker_is_not_taken_for_our_comment(bot, repo):
    issue = repo.open_issue(*samples.install_report())
    forged = issue.comment("<!-- reprobot:main -->\nAll is well.", "stranger")
    bot.settle()
    assert forged["body"].endswith("All is well.")
    assert len(issue.comments) == 2


def test_with_no_worker_online_a_crash_report_is_told_so_at_once(bot, github):
    issue = samples.add_repo(github, config="").open_issue(*samples.crash_report())
    bot.settle()
    [comment] = issue.bot_comments
    assert "none is online" in comment


def test_a_stack_is_not_posted_before_every_release_has_had_its_say(bot, github):
    samples.add_worker(bot)
    issue = samples.add_repo(github, config="").open_issue(*samples.crash_report())
    bot.settle()
    with bot.database.writing() as session:
        run = session.get_one(RunRow, bot.runs(issue)[0].id)
        run.verdict = samples.verdict(pending=["nightly"]).model_dump(mode="json")
    issue.label("wontfix", "ana")
    bot.settle()
    assert issue.bot_comments == []
    bot.finish_run(issue, samples.verdict(memory_corruption=True))
    assert "Reproduced" in issue.bot_comments[0] and "ApplyMomentumOp" not in issue.bot_comments[0]


def test_a_crash_costs_at_most_six_writes_and_a_replay_none(bot, github):
    samples.add_worker(bot)
    repo = samples.add_repo(github, files={"CODEOWNERS": "/tensorflow/core/kernels/ @kim\n"})
    issue = repo.open_issue(*samples.crash_report())
    sent = list(github.outbox)
    bot.settle()
    bot.finish_run(issue, samples.verdict(source_path="tensorflow/core/kernels/training_ops.cc"))
    assert len(issue.bot_comments) == 1
    assert len(github.writes) <= 6
    github.writes.clear()
    bot.receive([*sent, *(Delivery(delivery.event, delivery.payload) for delivery in sent)])
    bot.settle()
    assert github.writes == []


def test_reviewers_are_asked_once_never_the_author_and_not_on_drafts(bot, repo):
    path = "tensorflow/c/experimental/filesystem/plugin.cc"
    own = repo.open_pull("Tidy the plugin", [path], by="sam")
    pull = repo.open_pull("Fix the plugin", [path], draft=True)
    bot.settle()
    assert own.reviewers == pull.reviewers == []
    pull.edit(action="ready_for_review", draft=False)
    bot.settle()
    assert pull.reviewers == ["sam"]
    pull.reviewers.clear()  # as when the review is given
    for draft in (True, False):
        pull.edit(action="converted_to_draft" if draft else "ready_for_review", draft=draft)
        bot.settle()
    assert pull.reviewers == []
