"""One import serves many reports, and none of them can reach another."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from bot.builds.index import Build
from bot.config.profile import Profile
from bot.errors import BuildUnavailable, Cancelled
from bot.trials.pool import Pool, SessionSpec
from tests.repro import toy

STAMP = "import time; toy.stamp = time.time_ns()"  # tells one import from another
SHOW_STAMP = "import toy; print(toy.stamp)"


def profile_with(**running):
    data = toy.PROFILE.model_dump()
    return Profile.model_validate(data | {"running": data["running"] | running})


@pytest.fixture
def pool(toy_lab, toy_settings):
    """It has room for two warm processes."""
    settings = toy_settings.model_copy(update={"warm_memory_mb": 130})
    with closing(Pool(toy_lab.pool.uv.cache, settings)) as pool:
        yield pool


def spec(pool, version="1.4.0", after_import="", **running):
    profile = profile_with(after_import=f"{after_import}\n{STAMP}", **running)
    return SessionSpec(profile, pool.find(profile, "cpu", version))


def output(pool, spec, source=SHOW_STAMP):
    with pool.open(spec) as session:
        trial = session.trial(source, 30)
    assert trial.outcome == "ok", trial.output
    return trial.output


def test_the_least_recently_used_warm_process_makes_room(pool):
    stamps = {version: output(pool, spec(pool, version)) for version in ("1.4.0", "1.5.0")}
    assert output(pool, spec(pool, "1.4.0")) == stamps["1.4.0"]
    output(pool, spec(pool, "1.3.0"))
    assert [pool.is_warm(spec(pool, version)) for version in ("1.4.0", "1.5.0", "1.3.0")] == [
        True,
        False,
        True,
    ]
    assert output(pool, spec(pool, "1.5.0")) != stamps["1.5.0"]


def test_a_warm_process_that_is_killed_is_replaced_and_none_outlives_the_pool(pool):
    def warm_processes():
        children = set(psutil.Process().children(recursive=True)) - earlier
        commands = ((child, child.cmdline()) for child in children)
        return [child for child, words in commands if words and words[0].startswith(str(pool.uv.cache))]

    earlier = set(psutil.Process().children(recursive=True))
    first = output(pool, spec(pool))
    (process,) = warm_processes()
    process.kill()
    assert output(pool, spec(pool)) != first
    pool.close()
    assert not warm_processes()


@pytest.mark.parametrize(
    "opens",
    ["import mmap; toy.kept = mmap.mmap(-1, 4096)", "import os; kept = os.pipe()"],
    ids=["memory", "descriptor"],
)
def test_an_import_that_its_forks_could_talk_through_serves_one_report(pool, opens):
    assert output(pool, spec(pool, after_import=opens)) != output(pool, spec(pool, after_import=opens))


def test_a_wheel_is_imported_under_the_whole_filter(pool, tmp_path):
    wheel = toy.build_wheel(tmp_path, "toy", "4.0", toy.COMMON + "unshared = libc.unshare(0)")
    own = SessionSpec(toy.PROFILE, Build("toy", "4.0", (sys.version_info.minor,), own=True), wheel=wheel)
    assert output(pool, own, "import toy; print(toy.unshared)") == "-1\n"


@pytest.mark.parametrize("fresh", [False, True])
def test_a_failed_control_is_raised_by_the_first_trial(pool, fresh):
    with (
        pool.open(spec(pool, control="assert False, 'wrong sum'")) as session,
        pytest.raises(BuildUnavailable, match="The control failed: AssertionError: wrong sum"),
    ):
        session.trial("import time; time.sleep(1000)", 1000, fresh=fresh)


def test_a_fresh_trial_runs_beside_the_import(pool):
    slow = spec(pool, after_import="import time; time.sleep(3)")
    with pool.open(slow) as session:
        assert not pool.is_warm(slow)
        started = session.trial("import time; print(time.time_ns())", 30, fresh=True).output
        assert int(started) < int(session.trial(SHOW_STAMP, 30).output)


def test_cancelling_one_trial_leaves_the_other_and_the_session(pool):
    with pool.open(spec(pool)) as session, ThreadPoolExecutor() as threads:
        stop = []
        slow = threads.submit(session.trial, "import toy; toy.hang()", 1000, cancelled=lambda: bool(stop))
        assert session.trial("import os; print(os.environ['A'])", 30, variables={"A": "1"}).output == "1\n"
        assert session.trial("print(2)", 30).output == "2\n"
        stop.append(True)
        with pytest.raises(Cancelled):
            slow.result()
        assert session.trial("print(3)", 30).output == "3\n"


def test_forks_draw_different_random_numbers(pool):
    draw = "import random; print(random.random())"
    seeded = spec(pool, after_import="import random; random.seed(1)")
    assert output(pool, seeded, draw) != output(pool, seeded, draw)


def test_a_warm_up_runs_once_and_no_report_changes_its_files(pool):
    work = """import time
open("/tmp/small", "w").write(str(time.time_ns()))
open("/tmp/large", "wb").write(bytes(2 << 20))
"""
    warmed = spec(pool, warm_up={"when": ["compile"], "source": work})
    spoil = """# compile
import contextlib, glob, os
print(open("/tmp/small").read(), os.path.getsize("/tmp/large"))
for path in ["/tmp/small", "/tmp/large", *glob.glob("/reprobot/warm_up/*/*")]:
    with contextlib.suppress(OSError):
        open(path, "w").write("spoiled")
"""
    assert output(pool, warmed, "import os; print(os.path.exists('/tmp/small'))") == "False\n"
    first = output(pool, warmed, spoil)
    with closing(Pool(pool.uv.cache, pool.settings)) as later:
        assert output(later, warmed, spoil) == first
    assert first.endswith(f" {2 << 20}\n")
    (kept,) = pool.uv.cache.rglob("large")
    assert kept.is_relative_to(pool.uv.cache / "environments")  # so that eviction takes it with its build


def test_the_watchdog_of_a_sandbox_that_is_ending_does_not_see_the_warm_process(pool, monkeypatch):
    """It would charge the import to that sandbox, and pause the warm process for good. Linux 6.18 shows this."""
    with pool.open(spec(pool)) as session:
        session.start()
        supervisor = session._warm.supervisor(lambda: False, fresh=False)
        sandbox, close, seen = supervisor.sandbox, os.close, []
        assert sandbox.memory() > 0
        with monkeypatch.context() as patch:  # the first is closed once the sandbox has no process left
            patch.setattr(os, "close", lambda fd: (seen.append(sandbox.memory()), close(fd)))
            supervisor.close()
    assert set(seen) == {0}
