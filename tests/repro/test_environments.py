"""The cache of installed builds, and maintainers' own builds."""

import errno
import os
import shutil
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from pydantic import ValidationError

from bot.builds import cache, uv
from bot.builds.bytecode import bytecode_size
from bot.builds.installer import _install_as_of
from bot.builds.pythons import pythons_to_try
from bot.builds.uv import UvFailed, uv_variables
from bot.config.packages import Packages
from bot.config.profile import Profile, load_profile
from bot.errors import BuildUnavailable, InputError, Outage
from bot.reports.model import Script
from bot.repro.doctor import check_machine
from bot.repro.lab import Lab, ReproOptions
from bot.repro.planning import allowed_extras
from bot.settings import ReproSettings
from bot.trials.pool import Pool, SessionSpec
from tests.repro import toy
from tests.support.processes import wait_for


def order(pool, version, *extras):
    return SessionSpec(toy.PROFILE, pool.find(toy.PROFILE, "cpu", version), extras)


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
                time.sleep(0.02)  # a file's time moves in ticks of the kernel
    assert installed_versions(pool) == ["1.0.0", "1.1.0", "1.4.0"]


def test_an_interrupted_install_is_done_again(tmp_path, toy_settings):
    pool = Pool(tmp_path, toy_settings)
    with pool.install(order(pool, "1.4.0")) as installed:
        pass
    (installed.interpreter.module_folder / "__init__.py").unlink()
    next(tmp_path.glob("environments/*/reprobot.json")).unlink()
    with pool.install(order(pool, "1.4.0")) as installed:
        assert (installed.interpreter.module_folder / "__init__.py").exists()


def test_a_script_sees_only_the_extras_that_it_asked_for(toy_lab):
    pool, source = (
        toy_lab.pool,
        "import importlib.util as u; print(*map(bool, map(u.find_spec, ['helper', 'stranger'])))",
    )
    seen = []
    for extras in (("absent", "helper", "stranger"), ("stranger",), ()):
        with pool.open(order(pool, "1.4.0", *extras)) as session:
            seen.append(session.trial(source, 30).output)
    assert seen == ["True True\n", "False True\n", "False False\n"]


def test_extras_count_towards_the_caches_size_and_go_with_their_release(tmp_path, toy_settings):
    pool = Pool(tmp_path, toy_settings)
    with pool.install(order(pool, "1.0.0")):
        plain = pool.environments.size()
    with pool.install(order(pool, "1.0.0", "helper")) as installed:
        assert pool.environments.size() > plain
    small = Pool(tmp_path, toy_settings.model_copy(update={"cache_gb": (plain + 1) / 1e9}))
    small.environments.evict()
    assert not installed.interpreter.extra_paths[0].exists() and installed_versions(pool) == []


@pytest.mark.parametrize(
    "victim", ["lib/*/*/toy", "reprobot.json", "extras/*/lib/*/helper", "extras/*/reprobot.json"]
)
def test_damage_is_reported_and_mended(tmp_path, toy_settings, victim):
    def cache_check():
        return next(check for check in check_machine(pool, toy.PROFILE) if check.name == "cache")

    pool = Pool(tmp_path, toy_settings)
    with pool.install(order(pool, "1.4.0", "helper")) as damaged:
        (path,) = tmp_path.glob(f"environments/*/{victim}")
        shutil.rmtree(path) if path.is_dir() else path.write_text("")
        assert "Damaged" in cache_check().detail
        with pool.install(order(pool, "1.4.0", "helper")) as installed:
            assert installed != damaged, "a warm process of the damaged one must not be used again"
            assert (installed.interpreter.module_folder / "__init__.py").exists()
            assert (installed.interpreter.extra_paths[0] / "helper/__init__.py").exists()
    assert "Damaged" not in cache_check().detail
    assert len(list(tmp_path.glob("environments/*"))) == 1


@pytest.mark.parametrize(
    ("victim", "bytes_left"),
    [("lib/*/*/toy/__init__.py", len(toy.COMMON)), ("lib/*/*/toy/__init__.py", 0), ("reprobot.json", 0)],
    ids=["an API is lost", "the control fails", "the record is empty"],
)
def test_a_truncated_file_is_not_blamed_on_the_script(tmp_path, toy_settings, victim, bytes_left):
    def judge():
        return lab.reproduce(toy.report("toy.reshape(-1)"), toy.PROFILE, ReproOptions(("1.4.0",)))

    with Lab(tmp_path, toy_settings) as lab:
        with lab.pool.install(order(lab.pool, "1.4.0")):
            (path,) = tmp_path.glob(f"environments/*/{victim}")
        os.truncate(path, bytes_left)
        damaged = lab.pool.environments.damaged()
        assert (judge().verdict, len(damaged), lab.pool.environments.damaged()) == ("reproduced", 1, [])


def test_a_changed_byte_is_noticed_and_a_copied_cache_is_not_damaged(tmp_path, toy_settings):
    with Lab(tmp_path, toy_settings) as lab:
        with lab.pool.install(order(lab.pool, "1.4.0")):
            (path,) = tmp_path.glob("environments/*/lib/*/*/toy/__init__.py")
        text, before = path.read_text(), path.stat()
        path.write_text(text)
        assert lab.pool.environments.damaged() == []
        path.write_text(text.replace("x < 0", "x > 0"))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert len(lab.pool.environments.damaged()) == 1
        verdict = lab.reproduce(toy.report("toy.reshape(-1)"), toy.PROFILE, ReproOptions(("1.4.0",)))
        assert (verdict.verdict, path.read_text()) == ("reproduced", text)


@pytest.mark.parametrize(
    "error",
    [OSError(errno.ENOSPC, "Full"), UvFailed("Failed to write: No space left on device (os error 28)")],
)
def test_a_full_disk_is_named_as_our_fault_and_leaves_nothing(tmp_path, toy_settings, monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(cache, "_write_record", fail)
    pool = Pool(tmp_path, toy_settings)
    with pytest.raises(BuildUnavailable, match="is full") as raised, pool.install(order(pool, "1.4.0")):
        pass
    assert (raised.value.reason, list(tmp_path.glob("environments/*"))) == ("install-failed", [])


@pytest.mark.parametrize("step", ["venv", "install"])
def test_an_installer_that_is_killed_is_an_outage(tmp_path, toy_settings, monkeypatch, step):
    dying = tmp_path / "dying"
    dies = f'case " $* " in *" {step} "*) echo Using CPython >&2; kill -9 $$;; esac'
    dying.write_text(f'#!/bin/sh\n{dies}\nexec {uv.find_uv_bin()} "$@"\n')
    dying.chmod(0o755)
    monkeypatch.setattr(uv, "find_uv_bin", lambda: dying)
    pool = Pool(tmp_path, toy_settings)
    with pytest.raises(Outage, match="killed by a signal"), pool.install(order(pool, "1.4.0")):
        pass


def test_nothing_of_a_wheel_runs_outside_the_sandbox(judge, tmp_path):
    canary = tmp_path / "canary"
    wheel = toy.build_wheel(tmp_path, "toy", "1.3.0", toy.COMMON + toy.CRASHES)
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.writestr("toy.pth", f"import os; os.path.isdir('{tmp_path}') and open('{canary}', 'w')")
    verdict = judge("import helper; toy.reshape(-1)", on="", wheel=wheel)
    assert (verdict.verdict, canary.exists()) == ("reproduced", False), verdict.runs[0].detail


@pytest.mark.parametrize(
    ("source", "extras"),
    [
        ("tf.summary.scalar('loss', 1)", ("tensorboard",)),
        ("model.summary()", ()),
        ("os.environ['TF_USE_LEGACY_KERAS'] = '1'", ("tf-keras",)),
    ],
)
def test_some_packages_are_needed_without_an_import(toy_settings, source, extras):
    assert allowed_extras(Script(source), set(), load_profile("tensorflow"), toy_settings) == extras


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
        pool.open(SessionSpec(profile, pool.find(profile, "cpu", "1.1.0"))) as session,
    ):
        session.start()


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
    assert pythons_to_try([8, 9, 10], [8, 13], None) == [8]
    assert pythons_to_try([8, 9, 10], [13], None) == [10]


def test_a_pure_wheel_gets_a_python_of_its_day():
    every, released = range(8, 15), datetime(2022, 3, 2, tzinfo=UTC)
    assert pythons_to_try(every, [9, 10, 11], released) == [10]
    assert pythons_to_try(every, [11, 13], released) == [10, 11]


def test_bytecode_is_compiled_while_a_build_is_in_use_and_then_guarded_too(tmp_path, toy_settings):
    with Lab(tmp_path, toy_settings) as lab:
        with lab.pool.install(order(lab.pool, "1.4.0", "helper")) as installed:
            bare = lab.pool.environments.size()
            assert not list(tmp_path.glob("environments/**/*.pyc"))
        with lab.pool.open(order(lab.pool, "1.4.0", "helper")):
            wait_for(lambda: all(map(bytecode_size, installed.folders)))
        compiled = sorted(tmp_path.glob("environments/**/__init__.*.pyc"))
        assert {path.parts[-3] for path in compiled} == {"toy", "helper"}
        assert lab.pool.environments.size() > bare and lab.pool.environments.damaged() == []
        compiled[0].write_bytes(b"")
        assert len(lab.pool.environments.damaged()) == 1


def test_bytecode_that_a_wheel_brings_does_not_become_damage(tmp_path, toy_settings):
    stale = {f"toy/__pycache__/__init__.{sys.implementation.cache_tag}.pyc": "stale"}
    wheel = toy.build_wheel(tmp_path, "toy", "2.0", toy.COMMON, files=stale)
    spec = SessionSpec(toy.PROFILE, cache.wheel_build(wheel), wheel=wheel)
    with Lab(tmp_path / "cache", toy_settings) as lab, lab.pool.open(spec) as session:
        wait_for(lambda: all(map(bytecode_size, session.installed.folders)))
        assert lab.pool.environments.damaged() == []
