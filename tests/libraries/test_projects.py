"""A library is found, and described by its own metadata, with no flag and no file."""

import json

import pytest

from bot.builds.libraries import find_profile
from bot.config.load import load_config
from bot.errors import InputError
from bot.jobs.runs.work import Work
from bot.reports.libraries import packaged_name
from bot.reports.read import read_report
from bot.settings import Settings, load_settings
from tests.dashboard.site import Site
from tests.dashboard.site import settings as with_sign_in
from tests.repro.toy import build_wheel
from tests.support import samples

BODY = "In abacus 1.0:\n```python\nimport numpy as np\nimport abacus\nprint(abacus.halve(8))\n```\nIt prints `5.0`."
LIVE = BODY.replace("import numpy as np\n", "") + " It should print `4.0`."
VAGUE = "### Describe the bug\n\nIt crashes.\n\n### Issue type\n\nBug"
PYPROJECT = {"pyproject.toml": '[project]\nname = "Abacus_Kit"\n'}


def profile_of(runtime):
    return find_profile(runtime, load_settings(Settings))


def test_the_metadata_gives_the_module_the_repository_and_the_packages():
    profile = profile_of("Abacus.Kit")
    assert (profile.name, profile.module, profile.repository) == ("abacus-kit", "abacus", "acme/abacus")
    assert {"beads", "sheets"} < set(profile.running.packages.allowed) and not profile.judging.modules
    assert profile_of("torch").name == "pytorch"


def test_a_name_that_nobody_has_is_refused_with_the_nearest():
    with pytest.raises(InputError, match=r"no runtime called 'tensorflo'.*Did you mean 'tensorflow'"):
        profile_of("tensorflo")


def test_a_profile_only_adds_what_is_special(settings, tmp_path):
    (tmp_path / "abacus-kit.yml").write_text("title: Abacus\nrunning: {control: assert abacus.halve(2)}")
    settings(runtimes=tmp_path)
    profile = profile_of("abacus-kit")
    assert (profile.title, profile.module, profile.running.control) == (
        "Abacus",
        "abacus",
        "assert abacus.halve(2)",
    )


def test_the_config_adjusts_reading_and_packages_also_for_a_queued_run():
    text = "runtime: jax\npackages: [odd=stranger]\nreading: {usual_imports: {j: import jax as j}}"
    config = load_config(text, "")
    work = Work.of(read_report("A bug", "", profile_of("jax")), config)
    for choice in (config, Work.model_validate(work.model_dump(mode="json"))):
        profile = profile_of(choice)
        assert {"j", "jnp"} < profile.reading.usual_imports.keys() and profile.reading.problems
        assert profile.running.packages.allowed["odd"] == "stranger"
    with pytest.raises(InputError, match="packages"):
        load_config("packages: ['a @ https://example.com/a.whl']", "")


@pytest.mark.parametrize("text", ["runtime: stranger", "runtime: abacus-kit\npackages: [stranger]"])
def test_the_operator_limits_what_a_repository_may_ask_for(settings, text):
    settings(allowed_libraries="abacus_kit, sheets")
    assert profile_of(load_config("runtime: abacus-kit\npackages: [sheets]", "")).module == "abacus"
    with pytest.raises(InputError, match="stranger is not among"):
        profile_of(load_config(text, ""))


@pytest.mark.parametrize(
    "files",
    [
        PYPROJECT,
        {"pyproject.toml": "[tool.poetry]\r\nname = 'Abacus_Kit'\r\n"},
        {"pyproject.toml": "project = 1", "setup.cfg": "[metadata]\nname = Abacus_Kit\n"},
        {"setup.py": 'Extension(name="x")\nsetup(\n    version="1",\n    name="Abacus_Kit",\n)'},
    ],
)
def test_packaging_files_name_the_project(files):
    assert packaged_name(files.get) == "Abacus_Kit"


def test_a_repository_is_swept_with_no_flag_and_no_file(github, reprobot, settings):
    repo = github.add_repo("acme/abacus", files=PYPROJECT)
    repo.open_issue("halve is off", LIVE)
    settings(**github.token_settings("ana"))
    outcome = reprobot("sweep", repo.full_name, "--json")
    assert "reports on abacus-kit" in outcome.err
    assert outcome.rows[1]["repro"]["verdict"] == "fixed"


@pytest.mark.parametrize(
    ("name", "files", "asked_for"),
    [("acme/abacus", PYPROJECT, "abacus_kit"), ("other/tools", PYPROJECT, None), ("acme/abacus", {}, None)],
)
def test_the_service_never_gives_another_librarys_advice(github, make_bot, name, files, asked_for):
    bot = make_bot(**with_sign_in(github))
    repo = github.add_repo(name, files=files, labels=samples.LABELS, roles=samples.ROLES)
    vague, scripted = repo.open_issue("It crashes", VAGUE), repo.open_issue("halve is off", LIVE)
    bot.settle()
    comment = bot.result(vague)["comment"] or ""
    assert "TensorFlow" not in comment and (f"your {asked_for} version" in comment) == bool(asked_for)
    assert [run.work["runtime"] for run in bot.runs(scripted)] == ["abacus-kit"] * bool(asked_for)
    page = Site(bot).visitor("admin").get("/operations").text
    assert ("Which library?" in page, "Library: abacus-kit" in page) == (not asked_for, bool(asked_for))


def issues(bodies, home=None):
    address = {"html_url": f"https://github.com/{home}/issues/1"} if home else {}
    return [{"number": at, "title": "A bug", "body": body} | address for at, body in enumerate(bodies, 1)]


def test_an_exports_imports_name_its_library(reprobot, export):
    outcome = reprobot("sweep", export(issues([BODY.replace("abacus", "beads")] * 3 + [VAGUE])), "--no-run")
    assert "reports on beads" in outcome.err + outcome.out


def test_an_export_that_is_unclear_is_asked_about(reprobot, export):
    outcome = reprobot("sweep", export(issues(["```\nimport beads\nimport sheets\n```"] * 3)), "--no-run")
    assert outcome.code == 2 and "beads (3), sheets (3)" in outcome.err and "--runtime" in outcome.err


def test_an_exports_addresses_name_its_library(reprobot, export, index):
    index.publish("slate", "1.0", home="acme/slate")
    outcome = reprobot(
        "sweep", export(issues(["```\nimport beads\nimport slate\n```"], "acme/slate")), "--no-run"
    )
    assert "reports on slate" in outcome.err + outcome.out


def test_one_report_chooses_only_a_known_library_or_the_checkouts_own(reprobot, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, body in {
        "beads": BODY.replace("abacus", "beads"),
        "jax": BODY.replace("abacus", "jax"),
    }.items():
        (tmp_path / f"{name}.md").write_text(f"# A bug\n\n{body}")
    assert "report on jax" in reprobot("triage", "jax.md").err
    outcome = reprobot("triage", "beads.md")
    assert outcome.code == 2 and "It uses beads" in outcome.err
    (tmp_path / "setup.cfg").write_text("[metadata]\nname = beads")
    assert json.loads(reprobot("triage", "beads.md", "--json").out)["environment"]["version"] == "1.0"


def test_init_writes_a_start_for_the_project_that_it_finds(reprobot, tmp_path):
    (tmp_path / "pyproject.toml").write_text(PYPROJECT["pyproject.toml"])
    assert reprobot("init", tmp_path).code == 0
    assert "\nruntime: abacus-kit\n" in (tmp_path / ".github/bot_config.yml").read_text()
    assert reprobot("check-config", tmp_path / ".github/bot_config.yml").code == 0


def test_an_own_wheel_describes_a_library_that_no_index_has(reprobot, tmp_path):
    wheel = build_wheel(tmp_path, "unreleased", "0.1", "def one(): return 1")
    (tmp_path / "script.py").write_text("import unreleased\nassert unreleased.one() == 2")
    outcome = reprobot("repro", tmp_path / "script.py", "--runtime", "unreleased", "--wheel", wheel, "--json")
    assert outcome.code == 0, outcome.err
    assert json.loads(outcome.out)["verdict"] == "reproduced"
