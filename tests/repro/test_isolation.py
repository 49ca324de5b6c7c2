"""Canaries: reports that share a warm process cannot reach each other, as root and as an ordinary user."""

import os
import shutil
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from bot.builds.cache import Installed
from bot.builds.pythons import Interpreter
from bot.config.profile import Profile
from bot.sandbox.caps import Caps
from bot.sandbox.seccomp import compiled_filter
from bot.trials.session import Session, view_of
from bot.trials.warm import WarmProcess
from tests.repro.test_sandbox import FORK, MB, become, cover_proc, may_mount, user, wait_until  # noqa: F401

PYTHON = Path("/usr/bin/python3")  # one that any user can read
PROFILE = Profile.model_validate(
    {
        "name": "plain",
        "title": "Plain",
        "module": "json",
        "running": {
            "packages": {"cpu": ["none"]},
            "after_import": "import time; json.stamp = time.time_ns()",
        },
    }
)
pytestmark = [
    pytest.mark.filterwarnings("ignore:.*use of fork.*:DeprecationWarning"),
    pytest.mark.skipif(not PYTHON.exists(), reason="the system has no Python"),
]

LEAVE_MARKS = """
import json, os, socket, subprocess
mark = {mark!r}
for folder in ("/tmp", "/dev/shm", "."):
    open(folder + "/mark", "w").write(mark)
json.mark = os.environ["MARK"] = mark
listeners = [socket.create_server(("127.0.0.1", 4000)), socket.create_server("\\0mark", family=socket.AF_UNIX)]
terminal = os.openpty()
sleeper = subprocess.Popen([mark, "1000"], executable="/bin/sleep", start_new_session=True)
"""
FIND_MARKS = """
import contextlib, ctypes, glob, json, os, re, socket
def connects(family, address):
    return socket.socket(family).connect_ex(address) == 0
def in_memory():
    for start, end in re.findall(r"(?m)^(\\w+)-(\\w+) rw", open("/proc/self/maps").read()):
        with contextlib.suppress(OSError), open("/proc/self/mem", "rb", 0) as memory:
            memory.seek(int(start, 16))
            if re.search(rb"canary-[0-9a-f]{32}", memory.read(int(end, 16) - int(start, 16))):
                return True
seen = {
    "memory": in_memory(),
    "files": glob.glob("/tmp/mark") + glob.glob("/dev/shm/mark") + glob.glob("mark"),
    "module": hasattr(json, "mark") or "MARK" in os.environ,
    "processes": set(filter(str.isdigit, os.listdir("/proc"))) - {"1", str(os.getpid())},
    "port": connects(socket.AF_INET, ("127.0.0.1", 4000)),
    "socket": connects(socket.AF_UNIX, "\\0mark"),
    "terminal": glob.glob("/dev/pts/[0-9]*"),
}
print(*(name for name, found in seen.items() if found))
"""
RIGHTS = """
import ctypes, os, re, resource, socket
print(re.findall(r"(?:Uid|Gid|NoNewPrivs|Seccomp):.*", open("/proc/self/status").read()))
print(ctypes.CDLL(None).unshare(0), resource.getrlimit(resource.RLIMIT_NPROC), socket.if_nameindex())
print([os.access(place, os.W_OK) for place in ("/", "/etc", "/dev", "/reprobot/reprobot_guest", "/tmp")])
print(os.statvfs("/tmp").f_blocks, os.statvfs("/dev/shm").f_blocks, sorted(os.environ))
"""


@pytest.fixture
def with_warm_process(user):  # noqa: F811
    """Calls a function with a warm process, as the user, and returns its result."""

    def call(function, prepare=lambda: None):
        def run():
            prepare()
            become(user)
            with closing(WarmProcess(installed, PROFILE, view, caps, "cpu", shared=True)) as warm:
                with Session(warm) as one, Session(warm) as other:
                    assert (
                        len(
                            {each.trial("import json; print(json.stamp)", 30).output for each in (one, other)}
                        )
                        == 1
                    )
                sending.send(function(warm))

        receiving, sending = FORK.Pipe(duplex=False)
        child = FORK.Process(target=run)
        child.start()
        sending.close()
        result = receiving.recv()
        child.join()
        return result

    compiled_filter(nesting=True)
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        folder.chmod(0o755)
        installed = Installed(Interpreter(PYTHON, "3", (), folder), "1", "plain 1", folder)
        view, guest = view_of(installed, PROFILE), "/reprobot/reprobot_guest"
        view = replace(view, mounts={guest: shutil.copytree(view.mounts[guest], folder / "guest")})
        caps = Caps(memory=150 * MB, processes=30, disk=8 * MB)
        yield call


def marks(warm):
    with Session(warm) as session:
        return session.trial(FIND_MARKS, 30).output.split()


def is_running(mark):
    return any(child.info["cmdline"] == [mark, "1000"] for child in psutil.process_iter(["cmdline"]))


def test_a_report_finds_nothing_of_one_beside_it_or_before_it(with_warm_process):
    mark = f"canary-{uuid.uuid4().hex}"
    leave = LEAVE_MARKS.format(mark=mark)
    signal_all = "import contextlib, os\nwith contextlib.suppress(OSError): os.kill(-1, 9)\nos.kill(0, 9)"

    def scene(warm):
        with ThreadPoolExecutor() as threads, Session(warm) as first:
            own = first.trial(leave + FIND_MARKS, 30).output.split()
            waiting = threads.submit(first.trial, leave + "sleeper.wait()", 1000)
            assert wait_until(lambda: is_running(mark))
            beside = marks(warm)
            with Session(warm) as hostile:
                hostile.trial(signal_all, 30)
            survived = is_running(mark) and not waiting.done()
        return own, beside, survived, marks(warm)

    own, beside, survived, after = with_warm_process(scene)
    assert own == ["memory", "files", "module", "processes", "port", "socket", "terminal"]
    assert (beside, survived, after) == ([], True, [])


@may_mount
def test_where_part_of_proc_is_covered_each_sandbox_still_has_its_own(with_warm_process, user, tmp_path):  # noqa: F811
    """Root needs no help. Any other user needs a second mount of /proc, in a folder that it cannot open."""
    tmp_path.chmod(0o700)
    (spare := tmp_path / "proc").mkdir()
    look = "import glob; print(len(glob.glob('/proc/[0-9]*')), open('/proc/mounts').read().count('cover'))"

    def scene(warm):
        with Session(warm) as session:
            seen = [session.trial(look, 30, fresh=fresh).output for fresh in (False, True)]
        return seen, os.path.ismount("/proc/driver")

    seen, still_covered = with_warm_process(scene, lambda: cover_proc(None if user == "root" else spare))
    assert seen == ["2 0\n", "3 0\n"]  # the supervisor and the trial, and for a fresh one bubblewrap's first
    assert still_covered


def test_a_fork_has_no_more_rights_than_a_sandbox_of_its_own(with_warm_process):
    capabilities = "import re; print(*set(re.findall(r'Cap...:\\s(\\w+)', open('/proc/self/status').read())))"

    def scene(warm):
        with Session(warm) as session:
            rights = [session.trial(RIGHTS, 30, fresh=fresh) for fresh in (False, True)]
            return rights, session.trial(capabilities, 30).output

    (forked, fresh), held = with_warm_process(scene)
    assert (forked.outcome, forked.output) == ("ok", fresh.output)
    assert "\n-1 (30, 30)" in forked.output
    assert held == "0" * 16 + "\n"


def test_caps_are_charged_to_each_report_alone(with_warm_process):
    most_of_each_cap = """
import subprocess, time
block = b"x" * (90 << 20)
open("file", "wb").write(bytes(5 << 20))
sleepers = [subprocess.Popen(["sleep", "1000"]) for _ in range(20)]
for _ in range(300):
    subprocess.run(["true"])
"""
    too_much = "import time; block = b'x' * (400 << 20); time.sleep(1000)"

    def scene(warm):
        def outcome(source):
            with Session(warm) as session:
                return session.trial(source, 30).outcome

        with ThreadPoolExecutor(3) as threads:
            return list(threads.map(outcome, [most_of_each_cap, most_of_each_cap, too_much]))

    assert with_warm_process(scene) == ["ok", "ok", "oom"]
