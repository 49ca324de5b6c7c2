"""The command line that builds a sandbox."""

import os
import resource
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from bot.errors import SandboxUnavailable
from bot.sandbox.caps import SCRATCH_FOLDERS, Caps

NOBODY = 65534
WORK_FOLDER = "/tmp/work"

# The system's programs and libraries. /usr/local, /usr/src and the rest of /etc may hold an operator's secrets.
_SYSTEM = """
    /usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/libexec /usr/include /usr/share/zoneinfo /bin /sbin /lib /lib64
    /etc/alternatives /etc/ld.so.cache /sys/devices/system/cpu /sys/devices/system/node
"""
FILES = {
    "/etc/hosts": b"127.0.0.1 localhost sandbox\n::1 localhost\n",
    "/etc/passwd": f"nobody:x:{NOBODY}:{NOBODY}::/tmp:/bin/sh\n".encode(),
}
_VARIABLES = {"PATH": "/usr/bin:/bin", "HOME": "/tmp", "TMPDIR": "/tmp", "LANG": "C.UTF-8"}

HOW_TO_INSTALL = "On Debian or Ubuntu: sudo apt-get install bubblewrap libseccomp2"
HOW_TO_ALLOW = (
    "It needs unprivileged user namespaces. On Ubuntu 24.04, give /usr/bin/bwrap an AppArmor profile with "
    "`userns,`; in a container, lift the seccomp, AppArmor and masked-path defaults. See docs/operating.md."
)


@dataclass(frozen=True)
class View:
    """What a sandbox sees besides the system's programs and libraries."""

    mounts: Mapping[str, Path] = field(default_factory=dict)  # read-only, by their path inside
    devices: Sequence[Path] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    nesting: bool = False  # it may build sandboxes inside itself, and so must run no stranger's code


def find_bwrap() -> str:
    if sys.platform != "linux":
        raise SandboxUnavailable("The sandbox needs Linux. Use a container, a virtual machine or WSL 2.")
    path = shutil.which("bwrap")
    if path is None:
        raise SandboxUnavailable(
            f"Scripts run only in a sandbox, and bubblewrap is missing. {HOW_TO_INSTALL}"
        )
    if "--perms" not in _usage(path):
        raise SandboxUnavailable(f"The sandbox needs bubblewrap 0.5 or later. {HOW_TO_INSTALL}")
    return path


@cache
def _usage(bwrap: str) -> str:
    return subprocess.run([bwrap, "--help"], capture_output=True, text=True, check=False, env={}).stdout


def becomes_nobody() -> bool:
    """The kernel exempts root from RLIMIT_NPROC, so root's sandboxes run as another real user."""
    ranges = (map(int, line.split()) for line in Path("/proc/self/uid_map").read_text().splitlines())
    return os.geteuid() == 0 and any(start <= NOBODY < start + count for start, _, count in ranges)


def isolation_flags(bwrap: str, view: View, caps: Caps) -> list[str]:
    flags = ["--unshare-all", "--unshare-user", "--die-with-parent", "--new-session", "--hostname", "sandbox"]
    flags += ["--cap-drop", "ALL"]
    if becomes_nobody():
        for capability in ("SETUID", "SETGID", "SETPCAP", "DAC_READ_SEARCH", *["SYS_ADMIN"] * view.nesting):
            flags += ["--cap-add", f"CAP_{capability}"]
    else:
        flags += ["--uid", str(NOBODY), "--gid", str(NOBODY)]
    for path in map(Path, _SYSTEM.split()):
        link = ["--symlink", str(path.readlink())] if path.is_symlink() else ["--ro-bind-try", str(path)]
        flags += [*_folder_above(path), *link, str(path)]
    flags += ["--proc", "/proc", "--dev", "/dev"]
    # Before 0.7 there is no --size, and the watchdog alone holds the disk cap.
    size = ["--size", str(caps.disk)] if "--size" in _usage(bwrap) else []
    for folder in SCRATCH_FOLDERS:
        flags += ["--perms", "1777", *size, "--tmpfs", folder]
    flags += ["--perms", "0777", "--dir", WORK_FOLDER]
    for device in view.devices:
        flags += ["--dev-bind", str(device), str(device)]
    shown = [Path(path) for path in _SYSTEM.split()]
    for inside, outside in sorted(view.mounts.items()):
        if Path(inside) != outside or not any(outside.is_relative_to(folder) for folder in shown):
            flags += [*_folder_above(Path(inside)), "--ro-bind", str(outside), inside]
            shown.append(Path(inside))
    return flags


def _folder_above(path: Path) -> list[str]:
    """Left to itself, bubblewrap makes it for its owner alone, and access() then denies all that is below."""
    return ["--dir", str(path.parent)]


def launch_words(view: View, caps: Caps) -> list[str]:
    """What runs inside ahead of the command: it gives up root, sets the limits, then sets the variables."""
    words = []
    if becomes_nobody():
        if view.nesting:
            # For root, bubblewrap covers parts of /proc, and the kernel then refuses a new one further in.
            words += ["/usr/bin/unshare", "--mount-proc"]
        # The one capability kept reads what is mounted, whatever its mode, as the root who mounted it could.
        # It would not pass into a nested sandbox.
        kept = "-all" if view.nesting else "-all,+dac_read_search"
        words += ["/usr/bin/setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        words += [f"--{kind}={kept}" for kind in ("inh-caps", "ambient-caps", "bounding-set")]
    limits = {
        "nproc": (resource.RLIMIT_NPROC, caps.processes),
        "fsize": (resource.RLIMIT_FSIZE, caps.disk),
        "nofile": (resource.RLIMIT_NOFILE, 1024),
        "core": (resource.RLIMIT_CORE, 1),  # unlike 0, this also stops a dump into the host's crash reporter
    }
    if view.nesting:
        del limits["nproc"]  # or the sandboxes inside would share it; each sets its own
    words.append("/usr/bin/prlimit")
    for name, (kind, wanted) in limits.items():
        hard = resource.getrlimit(kind)[1]
        words.append(f"--{name}={wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)}")
    variables = {**_VARIABLES, **view.variables}
    return [*words, "/usr/bin/env", *(f"{name}={value}" for name, value in variables.items())]
