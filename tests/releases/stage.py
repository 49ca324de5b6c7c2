"""The repository that a released database was written about. Add to it, but never change what is here."""

from tests.support import samples

CONFIG = "assignees: [ana, ben]\nrepro: {nightly: false, minimize: false, bisect: false}\n"
QUICK = {"retry_seconds": 0.1, "worker_timeout": 6}


def add_repo(github):
    repo = samples.add_repo(github, config=CONFIG)
    repo.id = 1
    return repo


def open_issues(repo):
    """Each is named for how far it had come when the service was killed."""
    crash = samples.crash_report(version="2.22.0")
    reports = {
        "judged": crash,
        "running": crash,
        "being triaged": samples.vague_report(),
        "unread": samples.install_report(),
    }
    return {stage: repo.open_issue(*report) for stage, report in reports.items()}
