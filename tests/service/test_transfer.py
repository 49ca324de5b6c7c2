import pytest

from tests.support import samples


@pytest.fixture
def issue(bot, repo):
    issue = repo.open_issue("A question", "How do I save a model?")
    bot.settle()
    return issue


@pytest.mark.parametrize("typed", ["layers", "to https://github.com/acme/layers"])
def test_an_issue_is_moved_once_and_answered_where_it_arrives(bot, github, advance, issue, typed):
    layers = samples.add_repo(github, "acme/layers")
    github.app.granted["contents"] = "write"
    earlier = layers.open_issue("A question", "Which layers are there?")
    bot.settle()  # a command from before Reprobot first saw a repository is not answered there
    issue.comment(f"/transfer {typed}", "ana")
    bot.settle()
    advance(10)
    bot.settle()
    assert list(layers.issues.values()) == [earlier, issue.moved_to] and bot.row(issue) is None
    assert "This is in `acme/layers` now." in issue.moved_to.bot_comments[-1]
    assert bot.unfinished() == []


@pytest.mark.parametrize(
    ("typed", "by", "answer"),
    [
        ("", "ana", "Name a repository"),
        ("acme/..", "ana", "Name a repository"),
        ("other/layers", "ana", "only between repositories of `acme`"),
        ("absent", "ana", "write access"),
        ("layers", "tia", "write access"),
        ("layers", "ben", "write access"),
        ("layers", "reporter", "for maintainers"),
        ("attic", "ana", "GitHub refused"),
        ("layers", "ana", "`contents: write`"),
    ],
)
def test_a_transfer_that_cannot_be_is_explained(bot, github, advance, issue, typed, by, answer):
    samples.add_repo(github, "acme/layers", roles={"ana": "write", "tia": "write"})
    samples.add_repo(github, "acme/attic").archived = True
    issue.comment(f"/transfer {typed}", by)
    bot.settle()
    advance(10)
    bot.settle()
    assert issue.moved_to is None and answer in issue.bot_comments[-1]
    assert bot.unfinished() == []
