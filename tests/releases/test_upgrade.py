"""A database of each released format opens whole, and its jobs in flight are finished."""

import json
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.releases import stage
from tests.support.postgres import programs
from tests.support.processes import Service, wait_for

HERE = Path(__file__).parent
RELEASES = ["0.1.0", "0.2.0"]


def as_far_as(new, old):
    """`new`, without the keys that later releases added."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: as_far_as(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(as_far_as, new, old))
    return new


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_database_keeps_its_results_and_finishes_its_jobs(release, database_url, github, tmp_path):
    kind = database_url.partition(":")[0]
    if kind == "sqlite":
        with tarfile.open(HERE / release / "sqlite.tar.xz") as archive:
            archive.extractall(tmp_path, filter="data")
    else:
        dump = HERE / release / "postgresql.dump"
        subprocess.run([programs() / "pg_restore", "--no-owner", "-d", database_url, dump], check=True)
    judged = json.loads((HERE / release / "judged.json").read_text())[kind]
    repo = stage.add_repo(github)
    issues = stage.open_issues(repo)
    issues.pop("judged").updated_at = "2020-01-01T00:00:00Z"  # so that catching up leaves it alone
    settings = {"database_url": database_url, **github.app_settings(), **stage.QUICK, "forked": True}

    # With no worker yet: one would rightly rerun the crash on any TensorFlow newer than the database.
    with Service(tmp_path, "--queue", "none", **settings) as service:
        assert as_far_as(service.result(repo.full_name, judged["number"]), judged) == judged
        assert service.get(f"/issues/{repo.full_name}/{judged['number']}").status_code == 200

    with Service(tmp_path, **settings) as service:
        wait_for(lambda: all(issue.bot_comments for issue in issues.values()), 500, lambda: service.log)
        finished = service.result(repo.full_name, judged["number"])["jobs"][:1]
        assert as_far_as(finished, judged["jobs"]) == judged["jobs"]
        resumed = service.result(repo.full_name, issues["running"].number)["repro"]["runs"][0]
        assert (resumed["version"], resumed["outcome"]) == ("2.22.0", "abort")
    assert [len(issue.bot_comments) for issue in issues.values()] == [1, 1, 1]
