"""Each way in which GitHub fails, and what is left when it is over."""

import pytest

from bot.github.faults import Unavailable
from bot.jobs.service.catch_up import catch_up
from bot.store import inbox
from bot.store.tables import IssueRow
from tests.support import samples
from tests.support.github_state import Delivery


@pytest.fixture
def issue(repo):
    return repo.open_issue(*samples.vague_report())


def assert_done(bot, issue):
    assert (len(issue.bot_comments), len(issue.assignees), "type:bug" in issue.labels) == (1, 1, True)
    assert bot.unfinished() == []


@pytest.mark.parametrize(
    ("status", "message", "headers", "seconds"),
    [
        (403, "API rate limit exceeded", {"X-RateLimit-Remaining": 0}, 600),
        (403, "You have exceeded a secondary rate limit", {"Retry-After": 120}, 120),
        (403, "You have exceeded a secondary rate limit", {}, 60),
        (429, "Too many requests", {}, 60),
    ],
)
def test_a_rate_limit_pauses_every_issue_until_it_ends(
    bot, github, issue, advance, status, message, headers, seconds
):
    github.fail("POST .*/labels", status=status, message=message, headers=headers)
    bot.settle()
    asked = len(github.requests)
    other = issue.repo.open_issue(*samples.vague_report())
    advance(seconds - 20)
    bot.settle()
    assert len(github.requests) == asked
    advance(30)
    bot.settle()
    assert_done(bot, issue)
    assert_done(bot, other)


@pytest.mark.parametrize("write", ["labels", "assignees", "comments"])
@pytest.mark.parametrize("happened", [True, False])
def test_a_write_that_met_a_5xx_is_made_exactly_once(bot, github, issue, advance, write, happened):
    github.fail(f"POST .*/{write}", after_write=happened)
    for _ in range(3):
        bot.settle()
        advance(20)
    assert_done(bot, issue)
    assert len(github.writes) == 3


def test_a_comment_that_timed_out_is_not_posted_again(github, issue, make_bot, advance):
    bot = make_bot(github_timeout=1, **github.app_settings())
    github.fail("POST .*/comments", after_write=True, hang=1.5)
    for _ in range(3):
        bot.settle()
        advance(20)
    assert_done(bot, issue)


def test_a_comment_that_lands_late_is_waited_for(bot, github, issue, advance):
    github.fail("POST .*/comments", status=504)
    bot.settle()
    advance(5)
    bot.settle()
    assert issue.comments == []
    issue.comment(f"<!-- reprobot:main -->\n{bot.result(issue)['comment']}", "reprobot[bot]")
    advance(20)
    bot.settle()
    assert_done(bot, issue)


@pytest.mark.parametrize("as_app", [True, False])
def test_a_comment_that_lands_after_it_was_sent_again_is_deleted(github, issue, make_bot, advance, as_app):
    bot = make_bot(**github.app_settings() if as_app else github.token_settings("admin"))
    github.fail("POST .*/comments", status=504)
    for _ in range(2):
        bot.settle()
        advance(20)
    (first,) = issue.comments
    copied = issue.comment(first["body"], "stranger")
    bot.settle()
    issue.comment(first["body"], first["user"]["login"])
    bot.settle()
    assert (issue.comments, bot.unfinished()) == ([first, copied], [])


def test_an_assignee_who_lands_after_another_was_chosen_is_not_a_second_one(bot, github, issue, advance):
    github.fail("POST .*/assignees", status=504)
    bot.settle()
    issue.repo.open_issue("Other work").assign("ana", by="admin")
    advance(20)
    bot.settle()
    issue.assign("ana", by="reprobot[bot]")
    assert issue.assignees == ["ben", "ana"]
    bot.settle()
    assert_done(bot, issue)


def test_a_token_is_reused_and_replaced_when_it_is_refused(bot, github, issue):
    bot.settle()
    github.tokens.clear()
    other = issue.repo.open_issue(*samples.vague_report())
    bot.settle()
    assert_done(bot, other)
    assert sum(request.endswith("access_tokens") for request in github.requests) == 2


def test_a_renamed_repository_is_followed_even_when_its_old_name_is_taken(bot, github, issue):
    issue.repo.rename("acme/arrays")
    namesake = samples.add_repo(github, "acme/tensors").open_issue(*samples.vague_report())
    github.outbox.pop()
    bot.settle()
    assert_done(bot, issue)
    assert namesake.labels == []
    assert bot.row(issue).repository.full_name == "acme/arrays"


def test_a_rename_between_reading_and_writing_loses_nothing(bot, github, issue, advance):
    def rename_before_the_first_write(request):
        if request.path.endswith("/labels") and request.method == "POST" and not issue.repo.old_names:
            issue.repo.rename("acme/arrays")

    github.random_fault = rename_before_the_first_write
    bot.settle()
    advance(10)
    bot.settle()
    assert_done(bot, issue)


def test_a_transferred_issue_is_triaged_only_in_its_new_place(bot, github, issue):
    moved = issue.transfer(samples.add_repo(github, "acme/layers", config="assignees: [kim]"), by="admin")
    bot.settle()
    assert_done(bot, moved)
    assert moved.assignees == ["kim"]
    assert bot.row(issue) is None


def test_a_write_does_not_follow_an_issue_that_was_moved_meanwhile(bot, github, issue, advance):
    other = samples.add_repo(github, "acme/layers", config="assignees: [kim]")

    def move_before_the_assignment(request):
        if request.path.endswith("/assignees") and request.method == "POST" and not issue.moved_to:
            issue.transfer(other, by="admin")

    github.random_fault = move_before_the_assignment
    bot.settle()
    advance(10)
    bot.settle()
    assert_done(bot, issue.moved_to)
    assert github.requests.count(f"POST {issue.moved_to.path}/assignees") == 1
    assert bot.row(issue) is None


@pytest.mark.parametrize("token", ["ghp_sec\nret", "ghp_sec\u2019ret"])
def test_a_token_that_cannot_be_sent_is_not_quoted(github, make_bot, token):
    with pytest.raises(Unavailable, match="the token holds a character") as raised:
        make_bot(github_url=github.url, github_token=token).context.account.repository("acme/tensors")
    assert "ghp_sec" not in str(raised.value)


def test_a_deleted_issue_is_forgotten(bot, issue):
    bot.settle()
    issue.edit(by="admin", action="deleted", deleted=True)
    bot.settle()
    assert bot.row(issue) is None
    assert bot.unfinished() == []


@pytest.mark.parametrize(
    ("pattern", "status", "message"),
    [
        ("GET .*/issues/1$", 404, "Not Found"),
        ("GET .*/issues/1$", 410, "Issues are disabled for this repo"),
        ("GET /repo", 404, "Not Found"),
        ("access_tokens", 404, "Not Found"),
    ],
)
def test_a_minute_of_false_404s_loses_nothing(bot, github, repo, advance, pattern, status, message):
    issue = repo.open_issue(*samples.crash_report())
    bot.settle()
    bot.finish_run(issue, samples.verdict())
    before = (list(issue.bot_comments), [run.id for run in bot.runs(issue)], list(issue.labels))
    github.fail(pattern, status=status, message=message, times=999)
    github.tokens.clear()
    issue.comment("/assign @kim", "admin")
    for _ in range(4):
        bot.settle()
        catch_up(bot.context, bot.context.account)
        advance(20)
    assert bot.row(issue).repository.active and "kim" not in issue.assignees
    github.faults.clear()
    bot.settle()
    assert (issue.bot_comments[:1], [run.id for run in bot.runs(issue)], issue.labels) == before
    assert (issue.assignees, bot.unfinished()) == (["kim"], [])


@pytest.mark.parametrize(("action", "left"), [("transferred", []), ("edited", ["failed"])])
def test_a_lasting_404_is_believed_only_with_a_delivery_that_says_why(
    bot, github, issue, advance, action, left
):
    bot.settle()
    issue.edit(by="admin", action=action)
    del issue.repo.issues[issue.number]
    for _ in range(16):
        bot.settle()
        advance(1000)
    assert ([row.state for row in bot.unfinished()], bool(bot.row(issue))) == (left, bool(left))


def test_a_locked_issue_is_left_alone(bot, repo):
    issue = repo.open_issue(*samples.crash_report())
    bot.settle()
    before = list(issue.bot_comments)  # with no worker online, it has said that the run waits
    issue.edit(by="admin", action="locked", locked=True)
    bot.finish_run(issue, samples.verdict())
    assert issue.bot_comments == before
    assert bot.unfinished() == []


def test_a_dropped_assignee_is_replaced(bot, issue, advance):
    issue.repo.silently_dropped = {"ana"}
    issue.repo.open_issue("Other work").assign("ben", by="admin")
    bot.settle()
    advance(5)
    bot.settle()
    assert issue.assignees == ["ben"]
    assert_done(bot, issue)


def test_a_reviewer_whom_github_refuses_is_asked_only_once(bot, github, repo):
    pull = repo.open_pull("Fix", ["tensorflow/c/experimental/filesystem/a.cc"])
    github.fail("requested_reviewers", status=422, times=99)
    bot.settle()
    pull.edit(title="Fix it")
    bot.settle()
    assert sum("requested_reviewers" in request for request in github.requests) == 1
    assert bot.unfinished() == []


def test_an_uninstalled_app_drops_its_work_and_resumes_when_installed_again(bot, github, issue, advance):
    github.installations.clear()  # and the delivery that says so is lost
    for _ in range(10):
        bot.settle()
        advance(1000)
    assert not bot.row(issue).repository.active
    assert (bot.unfinished(), github.writes) == ([], [])
    issue.edit(title="Other values")
    issue.repo.installation_id = 6  # after the delivery, which still names the old one
    github.installations.add(6)
    bot.settle()
    assert_done(bot, issue)
    assert bot.row(issue).repository.active


def test_the_uninstall_event_marks_the_repositories(bot, github, issue):
    bot.settle()
    bot.receive(
        [Delivery("installation", {"action": "deleted", "installation": {"id": github.installation_id}})]
    )
    bot.settle()
    assert not bot.row(issue).repository.active


def test_the_write_budget_is_shared_and_waiting_for_it_costs_no_reads(github, repo, make_bot, advance):
    bots = [make_bot(**github.app_settings()) for _ in range(2)]
    issues = []
    for bot in bots:
        bot.limit(writes_per_minute=4, writes_per_hour=5)
        issues.append(repo.open_issue(*samples.vague_report()))
        bot.settle()
    counts = [len(github.writes)]
    for seconds in (65, 65, 3600):
        advance(seconds)
        github.requests.clear()
        bots[0].settle()
        counts += [len(github.writes), bool(github.requests)]
    assert counts == [4, 5, True, 5, False, 6, True]
    assert_done(bots[0], issues[1])


def test_a_job_that_keeps_failing_is_set_aside_and_can_be_retried(bot, github, issue, advance):
    github.fail("POST .*/labels", status=403, message="Resource not accessible by integration", times=99)
    for _ in range(6):
        bot.settle()
        advance(60)
    (failed,) = bot.unfinished()
    assert (failed.state, "not accessible" in failed.error) == ("failed", True)
    assert len(issue.bot_comments) == 1  # the refusal held up nothing else
    github.faults.clear()
    with bot.database.writing() as session:
        assert inbox.retry(session, failed.id)
    bot.settle()
    assert_done(bot, issue)


def test_a_payload_that_makes_no_sense_is_set_aside_and_blocks_nothing(bot, issue):
    bot.receive([Delivery("issues", {"action": "opened", "issue": {"number": "seven"}})])
    bot.settle()
    assert [(row.state, "issue.number" in row.error) for row in bot.unfinished()] == [("failed", True)]
    assert len(issue.bot_comments) == 1


def test_an_unexpected_error_in_one_delivery_blocks_no_later_one(github, repo, make_bot, database_url):
    bot = make_bot(database_url=database_url, **github.app_settings())
    samples.add_repo(github, "acme/layers").open_issue("A bug")
    github.outbox[0].payload["issue"]["number"] = 2**70  # valid JSON, which neither database can store
    later = repo.open_issue(*samples.vague_report())
    bot.settle()
    assert [(row.state, row.repository_id) for row in bot.unfinished()] == [("failed", None)]
    assert len(later.bot_comments) == 1


def test_a_job_that_was_taken_over_writes_no_more(bot, github, issue):
    def take_over(request):
        if request.path.endswith("/events"):
            with bot.database.writing() as session:
                session.get_one(IssueRow, bot.row(issue).id).holder = "another"
            github.fail("GET /repos/acme/tensors$", times=99)

    github.random_fault = take_over
    bot.settle()
    assert github.writes == []


def test_failed_deliveries_are_asked_for_again_once_in_six_hours(bot, github, issue, advance):
    github.undelivered = github.take_outbox()
    for _ in range(2):
        catch_up(bot.context, bot.context.account)
    assert len(github.take_outbox()) == 1
    advance(7 * 3600)
    catch_up(bot.context, bot.context.account)
    bot.settle()
    assert_done(bot, issue)


def test_with_a_token_missed_issues_are_found_among_those_updated_lately(github, issue, make_bot, advance):
    bot = make_bot(**github.token_settings("admin"))
    bot.settle()
    advance(3600)
    missed = issue.repo.open_issue(*samples.vague_report())
    github.outbox.clear()
    advance(3600)
    catch_up(bot.context, bot.context.account)
    bot.settle()
    assert_done(bot, missed)
