"""Counts the requests that each kind of event costs of GitHub's quota. Run `python -m benchmarks.github`."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path

from bot import clock
from tests.support import samples
from tests.support.github import FakeGitHub
from tests.support.github_state import WORKFLOWS
from tests.support.inline import InlineBot


def advance(seconds: int) -> None:
    earlier = clock.now
    clock.now = lambda: earlier() + timedelta(seconds=seconds)


def count(
    github: FakeGitHub, folder: Path, labels: int, forms: int, comments: int
) -> Iterator[tuple[str, int]]:
    repo = samples.add_repo(
        github,
        labels=[*samples.LABELS, *(f"area {number}" for number in range(labels - len(samples.LABELS)))],
        files={f".github/ISSUE_TEMPLATE/{number}.yml": "name: Form\nbody: []\n" for number in range(forms)},
    )
    bot = InlineBot(github, folder, **github.app_settings())

    def cost(work: Callable[[], None] = bot.settle) -> int:
        github.counted.clear()
        work()
        return len(github.counted)

    def handle() -> None:
        (folder / "event.json").write_text(json.dumps(github.take_outbox()[-1].payload))
        token = {f"REPROBOT_{key.upper()}": value for key, value in github.token_settings(WORKFLOWS).items()}
        command = [sys.executable, "-m", "bot", "handle", "event.json", "--no-run"]
        subprocess.run(command, cwd=folder, env=os.environ | token, check=True, capture_output=True)

    issue = repo.open_issue(*samples.vague_report())
    for _ in range(comments):
        issue.comment("+1", "fan")
    del github.outbox[1:]
    advance(120)
    issue.comment("+1", "fan")
    yield "The first look at the thread, after a start", cost()
    for name, seconds in (("A remark", 600), ("A remark, once the token has been renewed", 7200)):
        advance(seconds)
        issue.comment("+1", "fan")
        yield name, cost()
    issue.edit_comment(issue.comments[0], "Edited", "fan")
    yield "An old comment is edited", cost()
    issue.delete_comment(issue.comments[0], "admin")
    yield "The oldest comment is deleted", cost()
    repo.open_issue(*samples.vague_report())
    yield "A new issue, the first with that token", cost()
    advance(600)
    repo.open_issue(*samples.vague_report())
    yield "Another new issue", cost()
    for name, branch in (("another", "feature"), ("the default", "main")):
        repo.push("README.md", name, branch=branch)
        yield f"A push to {name} branch", cost()
        issue.comment("+1", "fan")
        yield f"A remark after a push to {name} branch", cost()
    repo.open_issue(*samples.vague_report())
    yield "`handle`, for a new issue", cost(handle)
    issue.comment("+1", "fan")
    yield "`handle`, for a remark", cost(handle)
    issue.comment("/label wontfix", "ana")
    yield "`handle`, for `/label`", cost(handle)


def main() -> None:
    columns = []
    for sizes in ((13, 0, 3), (700, 8, 3000)):
        with FakeGitHub() as github, tempfile.TemporaryDirectory() as folder:
            columns.append(dict(count(github, Path(folder), *sizes)))
    for name in columns[0]:
        print(f"| {name} | {' | '.join(str(column[name]) for column in columns)} |")


if __name__ == "__main__":
    main()
