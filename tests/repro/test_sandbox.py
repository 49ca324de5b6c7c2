"""What a command can and cannot do in the sandbox, as root and as an ordinary user."""

import ctypes
import multiprocessing
import os
import resource
import signal
import socket
import subprocess
import tempfile
import threading
import time
import uuid
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import Cancelled, SandboxUnavailable
from bot.sandbox import bubblewrap
from bot.sandbox.bubblewrap import View
from bot.sandbox.caps import CappedOutput, Caps
from bot.sandbox.process import Sandbox, check_sandbox, run_command
from bot.sandbox.seccomp import compiled_filter

MB = 1 << 20
CAPS = Caps(memory=100 * MB, processes=30, disk=8 * MB, output=4096)
ORDINARY_USER = 54321
PR_SET_DUMPABLE = 4
CLONE_NEWNS = 0x20000
FORK = multiprocessing.get_context("fork")
may_mount = pytest.mark.skipif(
    subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode != 0,
    reason="covering /proc takes the right to mount",
)
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork.*:DeprecationWarning")


def cover_proc(spare=None):
    """In a mount namespace of this process's own, as NVIDIA's toolkit leaves a container."""
    assert ctypes.CDLL(None).unshare(CLONE_NEWNS) == 0
    script = "mount --make-rprivate /; findmnt -nlt proc -o TARGET | grep -v '^/proc' | xargs -r umount -l; "
    script += f"mount --bind /proc {spare}; " if spare else ""
    subprocess.run(["sh", "-ec", script + "mount -t tmpfs cover /proc/driver"], check=True)


def become(user):
    if user == "ordinary" and os.geteuid() == 0:
        os.setgroups([])
        os.setresgid(*[ORDINARY_USER] * 3)
        os.setresuid(*[ORDINARY_USER] * 3)
        ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 1)
        tempfile.tempdir = "/tmp"


@pytest.fixture(params=["root", "ordinary"])
def user(request):
    if request.param == "root" and os.geteuid() != 0:
        pytest.skip("the tests are not run as root")
    compiled_filter()  # an ordinary user may be unable to import it
    return request.param


@pytest.fixture
def shell(user):
    def shell(script, view=None, timeout=30, caps=CAPS):
        def run():
            become(user)
            sending.send(run_command(["/bin/bash", "-c", script], view or View(), caps, timeout))

        receiving, sending = FORK.Pipe(duplex=False)
        child = FORK.Process(target=run)
        child.start()
        sending.close()
        result = receiving.recv()
        child.join()
        return result

    return shell


@pytest.fixture
def open_folder():
    """One that any user may read and write outside the sandbox."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o777)
        yield Path(folder)


def running(marker):
    return [
        process
        for process in psutil.process_iter(["cmdline"])
        if marker in (process.info["cmdline"] or [])[:1]
    ]


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def test_a_command_runs_as_nobody_in_a_scratch_folder(shell):
    done = shell("id -u; pwd; echo kept > note; cat note; echo complaint >&2; exit 3")
    assert (done.exit_code, done.output, done.limit) == (3, "65534\n/tmp/work\nkept\ncomplaint\n", None)


def test_a_lowered_priority_holds_for_a_new_session_too(shell):
    lowered = (
        "until grep -qs 'nice 3$' /proc/self/autogroup || [ ! -e /proc/self/autogroup ]; do sleep 0.05; done"
    )
    done = shell(f'setsid -w sh -c "{lowered}; nice"', caps=replace(CAPS, niceness=3))
    assert (done.output, done.limit) == (f"{min(os.nice(0) + 3, 19)}\n", None)


def test_no_canary_file_or_variable_can_be_read(shell, open_folder, monkeypatch):
    monkeypatch.setenv("REPROBOT_WEBHOOK_SECRET", "canary-value")
    (open_folder / "secret").write_text("canary-value")
    script = f"cat {open_folder}/secret; env; cat /proc/*/environ"
    assert "canary-value" not in shell(script).output
    assert "canary-value" in shell(script, View({str(open_folder): open_folder})).output


def test_nothing_outside_the_scratch_folders_can_be_written(shell, open_folder):
    places = "/ /etc /dev /usr/lib /shown /tmp /dev/shm"
    script = f"for place in {places}; do touch $place/mark 2>/dev/null && echo $place; done"
    assert shell(script, View({"/shown": open_folder})).output.split() == ["/tmp", "/dev/shm"]
    shell(f"mkdir -p {open_folder}; touch {open_folder}/mark")
    assert not list(open_folder.iterdir())


def test_a_listener_on_the_hosts_loopback_cannot_be_reached(shell):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        done = shell(f"echo hello > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert "Connection refused" in done.output


def test_the_seccomp_filter_refuses_new_namespaces(shell):
    done = shell("grep Seccomp: /proc/self/status; unshare --user true")
    assert done.output.split()[:2] == ["Seccomp:", "2"]
    assert "Operation not permitted" in done.output


def test_the_time_cap_holds(shell):
    done = shell("trap '' TERM; echo started; sleep 1000", timeout=1)
    assert done.limit == "time"


def test_the_memory_cap_holds(shell):
    assert shell("head -c 20M /dev/zero | tail > /dev/null").limit is None
    assert shell("{ head -c 400M /dev/zero; sleep 20; } | tail").limit == "memory"


def test_the_memory_cap_counts_all_processes_together(shell):
    assert (
        shell("for i in 1 2 3 4; do { head -c 50M /dev/zero; sleep 20; } | tail & done; wait").limit
        == "memory"
    )


def test_the_process_cap_holds(shell):
    done = shell("for i in $(seq 100); do sleep 20 & echo started; done; wait")
    assert done.limit == "process"
    assert 10 < done.output.count("started") < CAPS.processes


@pytest.mark.parametrize("folder", ["/tmp", "/dev/shm"])
def test_the_disk_cap_holds(shell, folder):
    done = shell(f"for i in $(seq 40); do head -c 1M /dev/zero > {folder}/$i; done; sleep 20")
    assert done.limit == "disk"


def test_the_disk_cap_holds_where_bubblewrap_cannot_size_a_folder(shell, monkeypatch):
    monkeypatch.setattr(bubblewrap, "_usage", lambda _: "--perms")
    assert shell("for i in $(seq 40); do head -c 1M /dev/zero > $i; done; sleep 20").limit == "disk"


def test_output_is_capped_and_keeps_both_ends(shell):
    done = shell("echo first; yes | head -c 5M; echo last")
    assert done.output.startswith("first\n") and done.output.endswith("last\n")
    assert "bytes left out" in done.output and len(done.output) < CAPS.output + 100


@pytest.mark.parametrize("ending", ["exit", "sleep 1000"])
def test_no_process_outlives_its_run(shell, ending):
    marker = uuid.uuid4().hex
    script = (
        f"setsid bash -c 'exec -a {marker} sleep 1000' & until grep -qa ^{marker} /proc/*/cmdline; do :; done"
    )
    done = shell(f"{script}; echo started; {ending}", timeout=2)
    assert done.output.endswith("started\n")
    assert not running(marker)


def test_a_sandbox_dies_with_a_worker_that_is_killed(user):
    marker = uuid.uuid4().hex

    def work():
        become(user)
        run_command(["/bin/bash", "-c", f"exec -a {marker} sleep 1000"], View(), CAPS, 1000)

    worker = FORK.Process(target=work)
    worker.start()
    assert wait_until(lambda: running(marker))
    os.kill(worker.pid, signal.SIGKILL)
    worker.join()
    assert wait_until(lambda: not running(marker))


def test_a_sandbox_outlives_the_thread_that_asked_for_it():
    made = []
    thread = threading.Thread(target=lambda: made.append(Sandbox(["sleep", "1000"], View(), CAPS)))
    thread.start()
    thread.join()
    with made[0] as sandbox:
        assert not sandbox.wait(0.3)


def test_cancelling_ends_the_run():
    marker = uuid.uuid4().hex
    with pytest.raises(Cancelled):
        command = ["/bin/bash", "-c", f"exec -a {marker} sleep 1000"]
        run_command(command, View(), CAPS, 1000, cancelled=lambda: bool(running(marker)))
    assert not running(marker)


def test_without_bubblewrap_the_message_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SandboxUnavailable, match="apt-get install bubblewrap"):
        check_sandbox()


def test_a_bubblewrap_that_cannot_start_is_quoted(monkeypatch, tmp_path):
    (tmp_path / "bwrap").write_text(
        "#!/bin/sh\necho --perms\necho 'No permissions to create namespace' >&2\nexit 1\n"
    )
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SandboxUnavailable, match=r"(?s)No permissions to create namespace.*user namespaces"):
        check_sandbox()


def exit_code_in_a_fork(attempt):
    compiled_filter()
    child = FORK.Process(target=attempt)
    child.start()
    child.join()
    return child.exitcode


def test_a_disk_that_fills_at_the_start_is_not_blamed_on_the_command_and_leaves_no_harm():
    def attempt():
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        compiled_filter.cache_clear()
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, usual[1]))
        with pytest.raises(OSError, match="File too large"):
            run_command(["/bin/true"], View(), CAPS, 30)
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        check_sandbox()

    assert exit_code_in_a_fork(attempt) == 0


@may_mount
def test_a_covered_proc_that_cannot_be_uncovered_is_named_with_its_cure():
    def attempt():
        cover_proc()
        become("ordinary")
        with pytest.raises(SandboxUnavailable, match=r"mounted over /proc/driver\..*/unreachable/proc"):
            check_sandbox()

    assert exit_code_in_a_fork(attempt) == 0


@given(st.lists(st.text("abc\n", max_size=50)))
def test_capped_output_is_the_start_and_end_of_what_was_written(chunks):
    output, whole = CappedOutput(40), "".join(chunks)
    for chunk in chunks:
        output.add(chunk.encode())
    gap = f"\n[... {len(whole) - 40:,} bytes left out ...]\n"
    assert output.take() == (whole if len(whole) <= 40 else whole[:10] + gap + whole[-30:])
