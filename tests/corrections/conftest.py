"""A repository of `tinycalc`, whose reports are run in the real sandbox."""

import pytest
import yaml

from bot.repro.lab import Lab
from bot.settings import ReproSettings
from tests.claims import record
from tests.claims.stored import PROFILE
from tests.dashboard.conftest import browser  # noqa: F401 (a fixture)
from tests.dashboard.site import Site
from tests.dashboard.site import settings as site_settings
from tests.support import samples
from tests.sweep.conftest import reprobot, settings  # noqa: F401 (fixtures)

CONFIG = "runtime: tinycalc\nrepro: {minimize: false, bisect: false, reruns: 100}\n"
MEAN = "import tinycalc as tc\nprint(tc.mean([2, 4, 6]))\n"
CRASH = "import tinycalc as tc\ntc.reshape(-1)\n"
NEVER_MENDED = "import tinycalc as tc\ntc.pool(3)\n"


def report(script=MEAN, title="Something is off"):
    return (
        title,
        f"### Issue type\n\nBug\n\n### Version\n\ntinycalc 1.0\n\n### Code\n\n```python\n{script}```\n",
    )


@pytest.fixture(scope="session")
def tinycalc_folders(tmp_path_factory):
    folders = {name: tmp_path_factory.mktemp(name) for name in ("runtimes", "wheel_folder", "cache")}
    record.publish(folders["wheel_folder"])
    profile = PROFILE.model_dump(mode="json", exclude_unset=True)
    (folders["runtimes"] / "tinycalc.yml").write_text(yaml.safe_dump(profile))
    return folders


@pytest.fixture(scope="module")
def lab(tinycalc_folders):
    wheels = ReproSettings(_env_file=None, wheel_folder=tinycalc_folders["wheel_folder"], index_url=None)
    with Lab(tinycalc_folders["cache"], wheels) as lab:
        yield lab


@pytest.fixture
def repo(github, tinycalc_folders, settings, monkeypatch):  # noqa: F811
    for name in ("REPROBOT_INDEX_URL", "GITHUB_EVENT_PATH", "GITHUB_REPOSITORY", "GITHUB_STEP_SUMMARY"):
        monkeypatch.delenv(name, raising=False)
    settings(**tinycalc_folders)
    return samples.add_repo(github, config=CONFIG, labels=[*samples.LABELS, "reproduced"])


class Service:
    def __init__(self, bot, lab, repo):
        self.bot, self.lab, self.repo, self.site = bot, lab, repo, Site(bot)

    def work(self):
        self.bot.settle()
        samples.work_off_runs(self.bot, self.lab)

    def open(self, *text):
        issue = self.repo.open_issue(*report(*text))
        self.work()
        return issue

    def say(self, issue, text, by="ana"):
        """Returns the answer."""
        key = f"reprobot:reply:{issue.comment(text, by)['id']} "
        self.work()
        return next((body for body in issue.bot_comments if key in body), None)

    def verdict(self, issue):
        repro = self.bot.result(issue)["repro"]
        return repro and (repro["reason"] or repro["verdict"])


def main_comment(issue):
    return next((body for body in issue.bot_comments if body.startswith("<!-- reprobot:main ")), "")


@pytest.fixture
def service(github, make_bot, repo, lab):
    bot = make_bot(**site_settings(github))
    samples.add_worker(bot)
    return Service(bot, lab, repo)
