"""Turns a fork of the warm process into a sandbox of its own, as strict as one that bubblewrap builds."""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import os
import resource
import shutil
import socket
import struct
from typing import Any

_NEW_USER, _NEW_MOUNT, _NEW_PID = 0x10000000, 0x00020000, 0x20000000
_NEW_NETWORK, _NEW_IPC, _NEW_HOST_NAME = 0x40000000, 0x08000000, 0x04000000
_NO_SUID, _NO_DEVICES, _NO_EXEC, _BIND_TREE = 2, 4, 8, 0x5000
_PR_SET_SECCOMP, _SECCOMP_FILTER, _PR_CAPBSET_DROP = 22, 2, 24
_CAPABILITY_VERSION = 0x20080522
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1
_libc = ctypes.CDLL(None, use_errno=True)


def shared_with_forks(kept: set[int]) -> list[str]:
    """What this process holds, besides the descriptors in `kept`, through which its forks could talk."""
    with open("/proc/self/maps", errors="replace") as maps:
        regions = [line.split(None, 5) for line in maps]
    shared = [region[-1].strip() for region in regions if region[1].endswith("s")]
    shared = [path for path in shared if not _is_read_only(path)]
    for fd in set(map(int, os.listdir("/proc/self/fd"))) - kept:
        with contextlib.suppress(FileNotFoundError):  # the listing's own
            shared.append(os.readlink(f"/proc/self/fd/{fd}"))
    return [name for name in shared if name not in {"/dev/random", "/dev/urandom"}]


def _is_read_only(path: str) -> bool:
    return os.path.isfile(path) and bool(os.statvfs(path).f_flag & os.ST_RDONLY)


def leave_namespaces() -> None:
    """This process's next child is the first of a new PID namespace."""
    user, group = os.getuid(), os.getgid()
    namespaces = _NEW_USER | _NEW_MOUNT | _NEW_PID | _NEW_NETWORK | _NEW_IPC | _NEW_HOST_NAME
    _check(_libc.unshare(namespaces), "unshare")
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in maps.items():
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)


def confine(limits: dict[str, Any]) -> None:
    """In that child: replaces all that is writable, then gives up the rights that this took."""
    os.setsid()  # a process group reaches across PID namespaces
    work = os.getcwd()
    for folder in limits["scratch"]:
        old = os.open(folder, os.O_PATH)
        _mount("tmpfs", folder, _NO_SUID | _NO_DEVICES, f"size={limits['disk']},mode=1777")
        _carry_over(f"/proc/self/fd/{old}", folder)
        os.close(old)
    os.chdir(work)
    _mount("devpts", "/dev/pts", _NO_SUID | _NO_EXEC, "newinstance,ptmxmode=0666,mode=620")
    _mount("proc", "/proc", _NO_SUID | _NO_DEVICES | _NO_EXEC)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    with contextlib.suppress(ValueError):  # the machine's own limit is lower
        resource.setrlimit(resource.RLIMIT_NPROC, (limits["processes"],) * 2)
    _drop_capabilities()
    _load_filter(bytes.fromhex(limits["filter"]))


def _carry_over(old: str, new: str) -> None:
    """Copies the files that the import made, and shows again what was mounted among them, read-only as before."""
    for entry in list(os.scandir(old)):
        path = os.path.join(new, entry.name)
        is_mount = entry.stat(follow_symlinks=False).st_dev != os.stat(old).st_dev
        if entry.is_dir(follow_symlinks=False):
            os.mkdir(path)
            if not is_mount:
                _carry_over(entry.path, path)
        elif is_mount:
            open(path, "x").close()
        else:
            shutil.copy2(entry.path, path, follow_symlinks=False)
        if is_mount:
            _mount(entry.path, path, _BIND_TREE)


def _mount(source: str, target: str, flags: int, options: str = "") -> None:
    kind = os.fsencode(source)  # which a bind mount ignores
    done = _libc.mount(kind, os.fsencode(target), kind, ctypes.c_ulong(flags), options.encode())
    _check(done, f"mount {target}")


def _drop_capabilities() -> None:
    capability = 0
    while _libc.prctl(_PR_CAPBSET_DROP, ctypes.c_ulong(capability)) == 0:
        capability += 1
    _check(_libc.capset(struct.pack("Ii", _CAPABILITY_VERSION, 0), bytes(24)), "capset")


def _load_filter(code: bytes) -> None:
    instructions = ctypes.create_string_buffer(code)
    program = struct.pack("HP", len(code) // 8, ctypes.addressof(instructions))
    _check(_libc.prctl(_PR_SET_SECCOMP, ctypes.c_ulong(_SECCOMP_FILTER), program), "seccomp")


def _check(result: int, what: str) -> None:
    if result != 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{what}: {os.strerror(number)}")
