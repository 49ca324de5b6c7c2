"""The system calls that a sandbox may not make."""

import errno
import os
import socket
from functools import cache

from bot.errors import SandboxUnavailable

_DENIED = """
    acct add_key bpf chroot clock_adjtime clock_settime delete_module fanotify_init finit_module fsconfig
    fsmount fsopen fspick init_module ioperm iopl kcmp kexec_file_load kexec_load keyctl lookup_dcookie mount
    mount_setattr move_mount name_to_handle_at open_by_handle_at open_tree perf_event_open pidfd_getfd
    pivot_root process_vm_readv process_vm_writev ptrace quotactl reboot request_key setns settimeofday
    swapoff swapon syslog umount2 unshare userfaultfd vhangup
"""
# These claim not to exist, so that libraries take their older paths. The flags of clone3 cannot be filtered,
# and the memory and IPC calls would hold memory that no process is charged for.
_ABSENT = """
    clone3 io_uring_enter io_uring_register io_uring_setup memfd_create memfd_secret mq_open msgget semget
    shmget
"""
_FOR_CUDA = {"memfd_create", "shmget"}  # the driver is said to need the first; the second is a precaution
_FOR_NESTING = {"mount", "unshare"}
_CLONE_NEWUSER = 0x10000000


@cache
def compiled_filter(with_gpu: bool = False, nesting: bool = False) -> bytes:
    """`nesting` is for a sandbox that builds others, each of which then loads the whole filter."""
    try:
        import pyseccomp  # loads libseccomp, whose absence must not break commands that run nothing
    except (ImportError, OSError, RuntimeError):
        raise SandboxUnavailable(
            "The sandbox needs libseccomp. On Debian or Ubuntu: sudo apt-get install libseccomp2"
        ) from None
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    refuse = pyseccomp.ERRNO(errno.EPERM)
    allowed = (_FOR_CUDA if with_gpu else set()) | (_FOR_NESTING if nesting else set())
    for names, action in ((_DENIED, refuse), (_ABSENT, pyseccomp.ERRNO(errno.ENOSYS))):
        for name in sorted(set(names.split()) - allowed):
            if pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name) != -1:  # newer than this libseccomp
                rules.add_rule(action, name)
    rules.add_rule(refuse, "clone", pyseccomp.Arg(0, pyseccomp.MASKED_EQ, _CLONE_NEWUSER, _CLONE_NEWUSER))
    # A network namespace does not confine every family: AF_VSOCK reaches a virtual machine's host.
    usable = {socket.AF_UNIX, socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK}
    no_family = pyseccomp.ERRNO(errno.EAFNOSUPPORT)
    for family in set(range(max(usable))) - usable:
        rules.add_rule(no_family, "socket", pyseccomp.Arg(0, pyseccomp.EQ, family))
    rules.add_rule(no_family, "socket", pyseccomp.Arg(0, pyseccomp.GT, max(usable)))
    # Not through a file: libseccomp overlooks a disk that takes only a part, and the result is kept.
    reader, writer = os.pipe()
    with open(reader, "rb") as exported:
        with open(writer, "wb") as pipe:
            rules.export_bpf(pipe)
        return exported.read()
