"""A project whose releases and nightlies each test publishes itself, as real wheels."""

from datetime import timedelta

import pytest
import yaml

from bot import clock
from bot.jobs.runs.release_watch import watch
from bot.repro.lab import Lab
from tests.repro import toy
from tests.support import samples
from tests.support.github_state import timestamp
from tests.sweep.backlogs import toy_crash
from tests.sweep.conftest import reprobot, settings  # noqa: F401 (fixtures)

PROFILE = {
    "title": "Toy",
    "module": "toy",
    "running": {
        "packages": {"cpu": ["toy"], "nightly": ["toy-nightly"]},
        "history": {
            "commit": "import toy; print('v1-12-g' + toy.commit)",
            "compare": "https://example.com/compare/{before}...{after}",
        },
    },
}


class Project:
    def __init__(self, folder):
        self.folder, self.wheels = folder, folder / "wheels"
        self.wheels.mkdir()

    def publish(self, version, source):
        name = "toy_nightly" if ".dev" in version else "toy"
        commit = f"commit = 'abcde{version.replace('.', '')[-2:]}'\n"
        toy.build_wheel(self.wheels, name, version, toy.COMMON + commit + source, module="toy")
        return version

    def nightly(self, days_from_now, source):
        return self.publish(f"1.6.0.dev{clock.now() + timedelta(days=days_from_now):%Y%m%d}", source)

    def build(self, source):
        return toy.build_wheel(self.folder, "toy", "1.6.0", toy.COMMON + source)


@pytest.fixture
def project(tmp_path, settings, monkeypatch):  # noqa: F811
    project = Project(tmp_path)
    (tmp_path / "runtimes").mkdir()
    (tmp_path / "runtimes/toy.yml").write_text(yaml.safe_dump(PROFILE))
    for name in ("REPROBOT_INDEX_URL", "GITHUB_EVENT_PATH", "GITHUB_REPOSITORY", "GITHUB_STEP_SUMMARY"):
        monkeypatch.delenv(name, raising=False)
    settings(runtimes=tmp_path / "runtimes", wheel_folder=project.wheels, cache=tmp_path / "cache")
    project.publish("1.4.0", toy.CRASHES)
    return project


@pytest.fixture
def repo(github, settings):  # noqa: F811
    settings(**github.token_settings("passer-by"))
    config = "runtime: toy\nrepro: {minimize: false, bisect: false}\n"
    return samples.add_repo(github, config=config, labels=[*samples.LABELS, "regression"])


class Service:
    def __init__(self, bot, lab, repo):
        self.bot, self.lab, self.repo = bot, lab, repo

    def report(self, code="toy.reshape(-1)"):
        issue = self.repo.open_issue(*toy_crash(code))
        self.bot.settle()
        samples.work_off_runs(self.bot, self.lab)
        return issue

    def close(self, issue, reason="completed"):
        issue.edit("ana", "closed", state="closed", state_reason=reason, closed_at=timestamp())
        self.bot.settle()

    def watch(self):
        watch(self.bot.context, self.lab.newest_builds, self.lab.holds_main_of)
        samples.work_off_runs(self.bot, self.lab)


@pytest.fixture
def service(github, make_bot, project, repo, tmp_path):
    bot = make_bot(**github.app_settings(), github_token=None)
    samples.add_worker(bot)
    with Lab(tmp_path / "cache") as lab:
        yield Service(bot, lab, repo)
