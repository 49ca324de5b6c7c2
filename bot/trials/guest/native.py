"""Captures a native stack at a fatal signal, with no debugger and no compiler.

A handler written in Python would need the GIL and the heap, and a crash may hold the one and have broken
the other. So the handler is a few instructions of x86-64, which call glibc's backtrace() into the record.
Their source is native.s.
"""

from __future__ import annotations

import contextlib
import ctypes
import faulthandler
import functools
import mmap
import os
import platform
import signal
import struct
from typing import Any

from . import record as layout
from .record import Record

FATAL = (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE, signal.SIGBUS, signal.SIGILL)

# The sections of native.s, assembled. A test fails, and shows the new bytes, when they differ.
HANDLER = """
    5357565250488b1de0000000b8270000000f05483b05da000000741e837e0800751831f6ff15da0000008b7c2418ff15
    d80000004883c4205bc3f00fba2b007309b8220000000f05ebf78943040f10060f114308488b461048894318488b8aa0
    00000048894b2883ff0b751b483b82a80000007512488b01488982a8000000488382a00000000831ffb8030000000f05
    488d3d4500000031f6b8020000000f0589c7488db300100000ba00f03f0031c04801c64829c2b8000000000f054885c0
    7fee488d7b30be80000000ff152b000000585a5e5f5bff25380000002f70726f632f73656c662f6d61707300
"""
THROW_HOOK = """
    575652488b3d25000000be7f000000ff1522000000488b3d13000000489848c704c7000000005a5e5fff2510000000
"""

_SA_SIGINFO, _SA_ONSTACK = 4, 0x08000000
_SIGACTION = struct.Struct("Q128sI4xQ")  # handler, mask, flags, restorer
_DT_PLTRELSZ, _DT_SYMTAB, _DT_JMPREL, _JUMP_SLOT = 2, 6, 23, 7
_RTLD_DL_SYMENT, _RTLD_DL_LINKMAP = 1, 2
# No rethrow calls these. The first calls the second, unless that was inlined into it.
_THROW_HELPERS = ("__cxa_throw", "__cxa_init_primary_exception")

_kept: list[object] = []  # memory that the kernel and libstdc++ now point to


def _address(thing: Any) -> int:
    return ctypes.cast(thing, ctypes.c_void_p).value or 0


def _start_of(memory: mmap.mmap) -> int:
    _kept.append(memory)
    return ctypes.addressof(ctypes.c_char.from_buffer(memory))


def _load(code: str, pushes: int, *parameters: int) -> int:
    """Makes machine code callable, and returns its address. It finds its parameters just past its end."""
    memory = mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    memory.write(bytes.fromhex(code) + struct.pack(f"{len(parameters)}Q", *parameters))
    start = _start_of(memory)
    # The unwinder stops at code that it has no table for. This one says how far up the return address lies.
    table = ctypes.create_string_buffer(
        struct.pack("II12B", 16, 0, 1, 0, 1, 0x78, 16, 0x0C, 7, 8 * pushes + 8, 0x90, 1, 0, 0)
        + struct.pack("=IIQQI", 20, 24, start, len(memory), 0)
    )
    _kept.append(table)
    ctypes.CDLL("libgcc_s.so.1")["__register_frame"](table)
    return start


def capture_crashes(record: Record, trial_pid: int | None = None) -> None:
    """Records the first crash of this process or of its children. A child passes the trial's `trial_pid`.

    On other processors there is the Python stack alone.
    """
    if trial_pid is None:
        record.publish()
    faulthandler.disable()
    faulthandler.enable(record.python_stack_fd, all_threads=True)
    if platform.machine() != "x86_64":
        return
    libc = ctypes.CDLL(None)
    page, backtrace = _start_of(record.page), _address(libc.backtrace)
    spare_stack = mmap.mmap(-1, 1 << 18, mmap.MAP_PRIVATE)  # for when the real one has overflowed
    libc.sigaltstack(struct.pack("Qi4xQ", _start_of(spare_stack), 0, len(spare_stack)), None)
    previous = ctypes.create_string_buffer(_SIGACTION.size)
    libc.sigaction(signal.SIGSEGV, None, previous)
    to_faulthandler = _SIGACTION.unpack(previous.raw)[0]
    functions = (backtrace, _address(libc.signal), _address(libc["raise"]), to_faulthandler)
    handler = _load(HANDLER, 5, page, trial_pid or os.getpid(), *functions)
    for number in FATAL:
        libc.sigaction(number, _SIGACTION.pack(handler, b"\xff" * 128, _SA_SIGINFO | _SA_ONSTACK, 0), None)
    _remember_throws(libc, page + layout.THROWN, backtrace)
    libc.backtrace((ctypes.c_void_p * 4)(), 4)  # the first call allocates, which a handler must not


def capture_crashes_in_child() -> None:
    if found := Record.published():
        capture_crashes(*found)


def _words(address: int, count: int) -> tuple[int, ...]:
    return struct.unpack(f"{count}Q", ctypes.string_at(address, 8 * count))


@functools.lru_cache(maxsize=None)
def throw_slots() -> list[tuple[int, int]]:
    """Each loaded C++ runtime calls its own helper through its table of imports: that entry, and the helper.

    A wheel may carry such a runtime inside its own library. Calling this before forking spares each fork the search.
    """
    libc = ctypes.CDLL(None)
    libc.memmem.restype = ctypes.c_void_p
    _kept.append(ctypes.CDLL("libstdc++.so.6"))
    helpers: set[int] = set()
    entry = libc._handle  # a handle is the loader's link_map
    while entry:
        _, name, _, entry = _words(entry, 4)
        with contextlib.suppress(OSError, AttributeError):
            library = ctypes.CDLL(os.fsdecode(ctypes.string_at(name)), os.RTLD_NOLOAD)
            helpers.update(_address(library[helper]) for helper in _THROW_HELPERS)
    slots = []
    for helper in helpers:
        symbol, owner = ctypes.c_uint64(), ctypes.c_uint64()
        for answer, question in ((symbol, _RTLD_DL_SYMENT), (owner, _RTLD_DL_LINKMAP)):
            libc.dladdr1(
                ctypes.c_void_p(helper), ctypes.create_string_buffer(32), ctypes.byref(answer), question
            )
        base, _, dynamic = _words(owner.value, 3)
        tags = {_DT_JMPREL: 0, _DT_PLTRELSZ: 0}
        while _words(dynamic, 1)[0]:
            tag, tags[tag] = _words(dynamic, 2)
            dynamic += 16
        wanted = struct.pack("II", _JUMP_SLOT, (symbol.value - tags[_DT_SYMTAB]) // 24 % 2**32)
        table, size = ctypes.c_void_p(tags[_DT_JMPREL]), ctypes.c_size_t(tags[_DT_PLTRELSZ])
        found = libc.memmem(table, size, wanted, ctypes.c_size_t(8))
        if found and (found - tags[_DT_JMPREL]) % 24 == 8:
            slots.append((base + _words(found - 8, 1)[0], helper))
    return slots


def _remember_throws(libc: ctypes.CDLL, buffer: int, backtrace: int) -> None:
    """A C++ exception can kill the process far from where it was thrown, so keep the last throw's stack."""
    for slot, helper in throw_slots():
        hook = _load(THROW_HOOK, 3, buffer, backtrace, helper)
        if libc.mprotect(ctypes.c_void_p(slot & -mmap.PAGESIZE), 1, mmap.PROT_READ | mmap.PROT_WRITE) == 0:
            ctypes.c_uint64.from_address(slot).value = hook
