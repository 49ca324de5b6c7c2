"""What the service reads from a repository, and how it keeps that current."""

from tests.support import samples

FILESYSTEM_FILE = "tensorflow/c/experimental/filesystem/plugin.cc"


def test_an_issue_gets_labels_the_least_loaded_assignee_and_one_comment(bot, github, repo):
    for _ in range(2):
        repo.open_issue("Older work").assign("ana", by="admin")
    github.outbox.clear()
    issue = repo.open_issue(*samples.vague_report())
    bot.settle()
    assert issue.assignees == ["ben"]
    assert {"type:bug", "TF 2.17"} <= set(issue.labels)
    assert repo.labels == samples.LABELS
    assert len(issue.bot_comments) == 1


def test_someone_who_cannot_be_assigned_is_passed_over(bot, github):
    issue = samples.add_repo(github, config="assignees: [aaron, ben]").open_issue(*samples.vague_report())
    bot.settle()
    assert issue.assignees == ["ben"]


def test_a_pull_request_is_routed_by_an_old_name_on_its_last_page(bot, repo):
    files = [*(f"docs/page{number}.md" for number in range(250)), (FILESYSTEM_FILE, "other/plugin.cc")]
    pull = repo.open_pull("Move things", files)
    bot.settle()
    assert bot.result(pull)["routes"] == ["filesystem"]
    assert "sam" in pull.assignees + pull.reviewers


def test_codeowners_come_from_a_pull_requests_base_branch(bot, github):
    repo = samples.add_repo(github, files={".github/CODEOWNERS": "* @ana\n", "CODEOWNERS": "* @ben\n"})
    repo.branches["r2.17"] = {"docs/CODEOWNERS": "* @kim\n"}
    pulls = [repo.open_pull("Fix", ["a.cc"], base=base) for base in ("main", "r2.17")]
    bot.settle()
    assert [pull.assignees for pull in pulls] == [["ana"], ["kim"]]


def test_a_broken_config_keeps_the_last_good_one_and_is_said_once(bot, github):
    repo = samples.add_repo(github, config="assignees: [kim]")
    repo.open_issue(*samples.vague_report())
    bot.settle()
    repo.push(".github/bot_config.yml", "assignees: [ana\n")
    later = [repo.open_issue(*samples.vague_report()) for _ in range(3)]
    bot.settle()
    later[0].edit(title="Other values")
    bot.settle()
    assert [issue.assignees for issue in later] == [["kim"]] * 3
    assert sum("bot_config.yml:" in comment for issue in later for comment in issue.bot_comments) == 1

    repo.push(".github/bot_config.yml", "\ufeffassignees:\r\n  - ana\r\n")
    mended = repo.open_issue(*samples.vague_report())
    bot.settle()
    assert mended.assignees == ["ana"]


def test_a_pull_request_that_changes_the_config_has_it_checked(bot, repo):
    repo.branches["change"] = {".github/bot_config.yml": "asignees: [ana]\n"}
    pull = repo.open_pull("Change the pool", [".github/bot_config.yml"], head="change")
    bot.settle()
    assert "asignees" in pull.bot_comments[0]
    assert "assignees" in pull.bot_comments[0]


def test_the_operators_config_replaces_the_repositorys(github, repo, make_bot, tmp_path):
    (tmp_path / "config.yml").write_text("assignees: [kim]")
    issue = repo.open_issue(*samples.vague_report())
    make_bot(config_file=tmp_path / "config.yml", **github.app_settings()).settle()
    assert issue.assignees == ["kim"]


def test_a_dry_run_stores_the_plan_and_writes_it_only_when_told(github, repo, make_bot):
    bot = make_bot(dry_run=True, **github.app_settings())
    issues = [repo.open_issue(*samples.vague_report()) for _ in range(2)]
    bot.settle()
    assert github.writes == []
    assert [bot.result(issue)["assignees"] for issue in issues] in ([["ana"], ["ben"]], [["ben"], ["ana"]])
    assert bot.result(issues[0])["pending"]
    bot.order(issues[0], "apply")
    assert (len(issues[0].bot_comments), len(issues[1].bot_comments)) == (1, 0)
    assert not bot.result(issues[0])["pending"]


def test_without_credentials_the_newest_payload_wins_and_github_is_never_called(
    github, repo, make_bot, advance
):
    bot = make_bot(github_url=github.url)
    issue = repo.open_issue(*samples.vague_report())
    advance(5)
    issue.edit(body=samples.crash_report()[1])
    bot.receive(github.take_outbox()[::-1])
    bot.settle()
    assert "ResourceApplyMomentum" in bot.result(issue)["script"]
    assert github.requests == []


def test_the_same_crash_is_named_whichever_run_ends_first(bot, repo):
    first, second, other = (repo.open_issue(*samples.crash_report()) for _ in range(3))
    bot.settle()
    bot.finish_run(second, samples.verdict())
    bot.finish_run(first, samples.verdict())
    bot.finish_run(other, samples.verdict(signature="TransposeOp::Compute"))
    assert ["same crash as #1" in issue.bot_comments[0].lower() for issue in (first, second, other)] == [
        False,
        True,
        False,
    ]
