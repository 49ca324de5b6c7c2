"""Lets a sandbox have its own /proc where something is mounted over part of ours, as in a container with a GPU.

The kernel gives a user namespace a new /proc only while some mount of it, anywhere, has nothing on top.
Showing the sandbox our own instead would show it every process of the worker.
"""

import subprocess
from pathlib import Path

# The kernel keeps these empty for a mount, which therefore hides nothing.
_MOUNT_POINTS = ("/proc/sys/fs/binfmt_misc", "/proc/fs/nfsd")
# A bind mount that is not recursive leaves behind all that was on top.
_UNCOVER = ("/usr/bin/unshare", "--mount", "/bin/sh", "-c", 'mount --bind /proc /proc && exec "$@"', "sh")


def covered_paths() -> list[str]:
    paths = (
        line.split()[4] for line in Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()
    )
    return [path for path in paths if path.startswith("/proc/") and not path.startswith(_MOUNT_POINTS)]


def uncovering_words() -> tuple[str, ...]:
    """What runs ahead of bubblewrap to give it, and nothing else, a whole /proc. It takes the right to mount."""
    if not covered_paths():
        return ()
    allowed = subprocess.run([*_UNCOVER, "/bin/true"], capture_output=True, check=False, env={})
    return _UNCOVER if allowed.returncode == 0 else ()


def how_to_uncover() -> str | None:
    paths = covered_paths()
    if not paths:
        return None
    return (
        f"The kernel refuses it a /proc of its own, since something is mounted over {paths[0]}. "
        "Give Reprobot's container `--security-opt systempaths=unconfined` and, with a GPU, "
        "`-v /proc:/unreachable/proc`. See docs/operating.md."
    )
