"""Captures a native stack at a fatal signal, with no debugger and no compiler.

A handler written in Python would need the GIL and the heap, and a crash may hold the one and have broken
the other. So the handler is a few instructions of x86-64, which call glibc's backtrace() into the record.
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

# Each {name} is an eight-byte address, and 0x80 is record.DEPTH.
_HANDLER = """
    53 57 56 52 50              push rbx, rdi, rsi, rdx, rax
    48bb {page}                 mov rbx, page
    f00fba2b00                  lock bts [rbx + TAKEN], 0
    7307                        jnc first
    6a22 58 0f05 ebf9           later threads pause() for ever, so that the first one finishes
    0f1006 0f114308             first: copy 16 bytes of siginfo to [rbx + SIGINFO]
    488b4610 48894318           and si_addr, which stays in rax
    488b8aa0000000 48894b28     copy the interrupted rsp to [rbx + STACK_POINTER]
    83ff0b 751b                 if this is SIGSEGV,
    483b82a8000000 7512         and the interrupted rip is the fault address, a bad pointer was called:
    488b01 488982a8000000       take the return address as rip,
    488382a000000008            and pop it, so that the unwinder finds the caller
    bf13000000                  mov edi, SIGSTOP: the supervisor reads the memory map, then resumes us
    48b8 {stop} ffd0            call raise
    488d7b30 be80000000         backtrace(rbx + FRAMES, DEPTH)
    48b8 {backtrace} ffd0       call it
    58 5a 5e 5f 5b              pop rax, rdx, rsi, rdi, rbx
    48b8 {next} ffe0            jump to faulthandler, which writes the Python stack and ends the process
"""
_THROW_HOOK = """
    57 56 52                    push rdi, rsi, rdx
    48bf {buffer} be7f000000    backtrace(buffer, DEPTH - 1)
    48b8 {backtrace} ffd0       call it
    48bf {buffer} 4898          rdi = buffer, rax = the number of frames
    48c704c700000000            end the list, which may hold a deeper one from before
    5a 5e 5f                    pop rdx, rsi, rdi
    48b8 {next} ffe0            jump to the real function
"""
_CODE_COLUMNS = 32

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


def _assemble(listing: str, pushes: int, **addresses: int) -> int:
    code = "".join(line[:_CODE_COLUMNS] for line in listing.splitlines())
    words = {name: struct.pack("Q", address).hex() for name, address in addresses.items()}
    memory = mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    memory.write(bytes.fromhex(code.format(**words)))
    start = _start_of(memory)
    # The unwinder stops at code that it has no table for. This one says how far up the return address lies.
    table = ctypes.create_string_buffer(
        struct.pack("II12B", 16, 0, 1, 0, 1, 0x78, 16, 0x0C, 7, 8 * pushes + 8, 0x90, 1, 0, 0)
        + struct.pack("=IIQQI", 20, 24, start, len(memory), 0)
    )
    _kept.append(table)
    ctypes.CDLL("libgcc_s.so.1")["__register_frame"](table)
    return start


def capture_crashes(record: Record) -> None:
    """On other processors there is the Python stack alone."""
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
    handler = _assemble(
        _HANDLER,
        pushes=5,
        page=page,
        stop=_address(libc["raise"]),
        backtrace=backtrace,
        next=_SIGACTION.unpack(previous.raw)[0],
    )
    for number in FATAL:
        libc.sigaction(number, _SIGACTION.pack(handler, b"\xff" * 128, _SA_SIGINFO | _SA_ONSTACK, 0), None)
    _remember_throws(libc, page + layout.THROWN, backtrace)
    libc.backtrace((ctypes.c_void_p * 4)(), 4)  # the first call allocates, which a handler must not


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
        hook = _assemble(_THROW_HOOK, pushes=3, buffer=buffer, backtrace=backtrace, next=helper)
        if libc.mprotect(ctypes.c_void_p(slot & -mmap.PAGESIZE), 1, mmap.PROT_READ | mmap.PROT_WRITE) == 0:
            ctypes.c_uint64.from_address(slot).value = hook
