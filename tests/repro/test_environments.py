"""The cache of installed builds, and maintainers' own builds."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from pydantic import ValidationError

from bot.builds.cache import _install_as_of
from bot.builds.pythons import choose_python
from bot.builds.uv import UvFailed, uv_variables
from bot.config.packages import Packages
from bot.config.profile import Profile
from bot.errors import BuildUnavailable, InputError
from bot.repro.lab import Lab, ReproOptions
from bot.settings import ReproSettings
from bot.trials.pool import Pool, SessionSpec
from tests.repro import toy


def order(pool, version):
    return SessionSpec(toy.PROFILE, pool.find(toy.PROFILE, "cpu", version))


def installed_versions(pool):
    return sorted(build.version for build in pool.environments.installed())


def test_several_users_of_one_cache_get_one_whole_install(tmp_path, toy_settings):
    def use(_):
        pool = Pool(tmp_path, toy_settings)
        with pool.open(order(pool, "1.4.0")) as session:
            return session.trial("import toy; print(toy.add(2, 2))", 30).output

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(use, range(3))) == ["4\n"] * 3
    assert len(list((tmp_path / "environments").iterdir())) == 1


def test_the_cache_evicts_the_least_recently_used_but_never_one_in_use(tmp_path, toy_settings):
    pool = Pool(tmp_path, toy_settings)
    with pool.install(order(pool, "1.0.0")):
        room_for_three = toy_settings.model_copy(update={"cache_gb": 3.5 * pool.environments.size() / 1e9})
        other = Pool(tmp_path, room_for_three)
        for version in ("1.1.0", "1.3.0", "1.1.0", "1.4.0"):
            with other.install(order(other, version)):
                pass
    assert installed_versions(pool) == ["1.0.0", "1.1.0", "1.4.0"]


def test_an_interrupted_install_is_done_again(tmp_path, toy_settings):
    pool = Pool(tmp_path, toy_settings)
    with pool.install(order(pool, "1.4.0")) as installed:
        pass
    (installed.interpreter.module_folder / "__init__.py").unlink()
    next(tmp_path.glob("environments/*/reprobot.json")).unlink()
    with pool.install(order(pool, "1.4.0")) as installed:
        assert (installed.interpreter.module_folder / "__init__.py").exists()


def test_an_installed_version_needs_no_index_and_a_lost_index_is_no_verdict(judge, toy_lab, tmp_path):
    judge("toy.always()")
    with Lab(toy_lab.pool.uv.cache, ReproSettings(wheel_folder=tmp_path / "gone", index_url=None)) as lab:
        verdict = lab.reproduce(
            toy.report("toy.always()", version="1.4.0"), toy.PROFILE, ReproOptions(nightly=False)
        )
    assert verdict.verdict == "reproduced"
    assert [(run.outcome, run.reason) for run in verdict.runs] == [
        ("segfault", None),
        ("error", "install-failed"),
    ]


def test_a_source_distribution_is_never_built(tmp_path):
    (tmp_path / "toy-2.0.0.tar.gz").write_bytes(b"")
    toy.build_wheel(tmp_path, "toy", "1.0.0", "")
    with Lab(tmp_path / "cache", ReproSettings(wheel_folder=tmp_path, index_url=None)) as lab:
        assert lab.newest_builds(toy.PROFILE) == ("1.0.0",)


def test_overrides_mend_the_requirements_of_the_releases_that_they_name(tmp_path):
    toy.build_wheel(tmp_path, "helper", "1.0", "")
    toy.build_wheel(tmp_path, "helper", "2.0", "raise TypeError('too new\\nMore information: elsewhere')")
    source = toy.COMMON + "import helper"
    toy.build_wheel(tmp_path, "toy", "1.0.0", source, requires=["helper", "unpublished"])
    toy.build_wheel(tmp_path, "toy", "1.1.0", source, requires=["helper"])
    data = toy.PROFILE.model_dump()
    data["running"]["packages"]["overrides"] = {"<1.1": ["helper<2", "unpublished; python_version < '0'"]}
    profile = Profile.model_validate(data)
    pool = Pool(tmp_path / "cache", ReproSettings(wheel_folder=tmp_path, index_url=None))
    with pool.open(SessionSpec(profile, pool.find(profile, "cpu", "1.0.0"))) as session:
        assert session.trial("import toy; print(toy.add(2, 2))", 30).output == "4\n"
    with (
        pytest.raises(BuildUnavailable, match=r"The control failed: TypeError: too new$"),
        pool.open(SessionSpec(profile, pool.find(profile, "cpu", "1.1.0"))),
    ):
        pass


@pytest.mark.parametrize("overrides", [{"1.0 to 2.0": ["helper"]}, {"<2": ["--index-url elsewhere"]}])
def test_a_malformed_override_is_refused(overrides):
    with pytest.raises(ValidationError, match="overrides"):
        Packages(cpu=("toy",), overrides=overrides)


def test_newest_builds_sees_a_new_release(tmp_path):
    toy.publish(tmp_path)
    with Lab(tmp_path / "cache", ReproSettings(wheel_folder=tmp_path, index_url=None)) as lab:
        assert lab.newest_builds(toy.PROFILE) == ("1.5.0", "1.6.0.dev20260101")
        toy.build_wheel(tmp_path, "toy", "1.6.0", "")
        toy.build_wheel(tmp_path, "toy", "1.7.0rc1", "")
        assert lab.newest_builds(toy.PROFILE)[0] == "1.6.0"


def test_a_maintainers_wheel_is_the_newest_build_and_each_rebuild_counts(judge, tmp_path):
    for source, verdict in ((toy.CRASHES, "reproduced"), (toy.REFUSES, "fixed")):
        wheel = toy.build_wheel(tmp_path, "toy", "1.3.0", toy.COMMON + source)
        found = judge("toy.reshape(-1)", wheel=wheel)
        assert (found.verdict, found.runs[-1].build) == (verdict, "toy 1.3.0 (own wheel)")


def test_a_maintainers_environment_runs_without_showing_what_lies_beside_it(judge, tmp_path, toy_settings):
    pool = Pool(tmp_path, toy_settings)
    with pool.install(order(pool, "1.3.0")) as installed:
        folder = installed.interpreter.executable.parents[1]
        (folder / ".env").write_text("canary")
        source = f"import os; print(os.path.exists('{folder}/.env')); toy.reshape(-1)"
        (run,) = judge(source, on="", python=folder).runs
    assert (run.build, run.outcome, run.output) == ("toy 1.3.0 (own build)", "segfault", "False\n")


@pytest.mark.parametrize(
    ("option", "message"), [("python", "not a working Python"), ("wheel", "There is no wheel")]
)
def test_an_own_build_that_is_not_there_is_bad_input(judge, tmp_path, option, message):
    with pytest.raises(InputError, match=message):
        judge("pass", on="", **{option: tmp_path / "absent"})


def test_a_dependency_that_had_no_wheel_at_the_release_is_taken_from_today():
    calls = []

    def install(*words):
        calls.append(words)
        if len(calls) == 1:
            raise UvFailed(
                "No solution found: Because termcolor==1.1.0 has no usable wheels and only termcolor<=1.1.0"
            )

    _install_as_of(install, ["toy==1.0"], datetime(2022, 2, 2, tzinfo=UTC))
    assert calls[0] == ("--exclude-newer", "2022-03-04", "--", "toy==1.0")
    assert calls[1][:2] == calls[0][:2] and calls[1][2].startswith("--exclude-newer-package=termcolor=")


def test_no_secret_reaches_the_installer(monkeypatch):
    for name in ("REPROBOT_PRIVATE_KEY", "GITHUB_TOKEN", "HTTPS_PROXY"):
        monkeypatch.setenv(name, "canary")
    assert [name for name, value in uv_variables().items() if value == "canary"] == ["HTTPS_PROXY"]


def test_an_installed_python_is_preferred_to_a_download():
    assert choose_python([8, 9, 10], installed=[8, 13]) == 8
    assert choose_python([8, 9, 10], installed=[13]) == 10
