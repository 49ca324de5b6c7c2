"""Kills a service with jobs in flight, and keeps its databases: `python -m tests.releases.write NAME`."""

import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.releases import stage
from tests.support.github import FakeGitHub
from tests.support.postgres import Postgres, programs
from tests.support.processes import Service, wait_for


def leave_jobs_in_flight(home, database_url):
    """Returns what the API said of the one issue that was finished."""
    (home / "workers").mkdir(parents=True)
    (home / "workers/0.id").write_text("before-the-upgrade")  # in place of the host's name
    with FakeGitHub() as github:
        repo = stage.add_repo(github)
        issues = stage.open_issues(repo)
        opened = dict(zip(issues, github.take_outbox(), strict=True))
        settings = {"database_url": database_url, **github.app_settings(), **stage.QUICK}
        with Service(home, **settings) as service:

            def result(name):
                return service.result(repo.full_name, issues[name].number) or {"jobs": [], "settled": False}

            service.deliver([opened["judged"]])
            wait_for(lambda: result("judged")["settled"], 900)
            judged = result("judged")
            service.deliver([opened["running"]])
            wait_for(lambda: any(job["state"] == "running" for job in result("running")["jobs"]))
            github.fail(f"GET .*/issues/{issues['being triaged'].number}$", hang=5)
            service.deliver([opened["being triaged"]])
            wait_for(lambda: not github.faults[0].times)
        with Service(home, "--queue", "none", **settings) as service:
            service.deliver([opened["unread"]])
    return judged


def main(name):
    release = Path(__file__).parent / name
    release.mkdir()
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:
        home, url = Path(folder), postgres.new_database()
        results = {
            "sqlite": leave_jobs_in_flight(home / "one", f"sqlite:///{home}/test.sqlite"),
            "postgresql": leave_jobs_in_flight(home / "many", url),
        }
        with tarfile.open(release / "sqlite.tar.xz", "w:xz") as archive:
            for path in [*home.glob("*.sqlite"), *home.glob("*.sqlite-wal")]:
                archive.add(path, path.name)
        dump = [programs() / "pg_dump", "--format=custom", "-f", release / "postgresql.dump", url]
        subprocess.run(dump, check=True)
    (release / "judged.json").write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
