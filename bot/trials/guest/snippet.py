"""Builds a report's C or C++ as a library, and calls its `main` in this process, where crashes are captured."""

from __future__ import annotations

import ctypes
import importlib.util
import resource
import subprocess
import sys
import time
from pathlib import Path

LIBRARY = "./snippet.so"
# A snippet that gives up by itself has not crashed the runtime.
_GIVING_UP = """\
#include <stdio.h>
#include <stdlib.h>
void __wrap_abort(void) { fputs("The snippet called abort().\\n", stderr); _Exit(1); }
void __wrap___assert_fail(const char *test, const char *file, unsigned line, const char *function) {
  fprintf(stderr, "The snippet's assertion on line %u does not hold: %s\\n", line, test);
  _Exit(1);
}
"""


class CompileError(Exception):
    """Its name is how the judge knows it."""


def _compile(command: list[str], deadline: float, memory: int) -> str | None:
    """The first error, if any. Its own limits keep a slow build from looking like a hang or a leak."""
    try:
        done = subprocess.run(
            command,
            capture_output=True,
            errors="replace",
            timeout=deadline - time.monotonic(),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (memory, memory)),
        )
    except subprocess.TimeoutExpired:
        raise CompileError("the compiler did not finish in time") from None
    lines = done.stderr.splitlines() or ["the compiler failed"]
    errors = [line for line in lines if "error" in line or "not defined" in line]
    return (errors or lines)[0] if done.returncode else None


class Program:
    def __init__(
        self,
        source: str,
        language: str,
        compiler: str,
        module: str,
        includes: list[str],
        libraries: list[str],
        seconds: float,
        memory: int,
    ) -> None:
        spec = importlib.util.find_spec(module)
        assert spec and spec.origin
        root = Path(spec.origin).parent
        Path("snippet").write_text(source, errors="replace")
        Path("giving_up.c").write_text(_GIVING_UP)
        before = [compiler, "-shared", "-fPIC", "-w"]
        before += [f"-I{root / folder}" for folder in includes]
        after = ["snippet", "-x", "c", "giving_up.c", "-x", "none", "-o", LIBRARY, "-pthread", "-lm"]
        after += ["-Wl,--require-defined=main,--wrap=abort,--wrap=__assert_fail"]
        deadline = time.monotonic() + seconds
        error = _compile([*before, "-x", language, *after], deadline, memory)
        # What reads as C may still include a header that is C++.
        if error and (language == "c++" or _compile([*before, "-x", "c++", *after], deadline, memory)):
            raise CompileError(error.replace(f"{root}/", ""))
        # The loader binds in an instant what the linker would search libraries of this size for.
        for path in (root / name for name in libraries):
            if path.exists():
                ctypes.CDLL(str(path), ctypes.RTLD_GLOBAL)
        try:
            self._library = ctypes.CDLL(LIBRARY)
        except OSError as unbound:
            raise CompileError(str(unbound)) from None

    def main(self) -> None:
        libc = ctypes.CDLL(None)
        libc.setvbuf(ctypes.c_void_p.in_dll(libc, "stdout"), None, 2, 0)  # unbuffered, or a crash loses it
        sys.exit(self._library.main(1, (ctypes.c_char_p * 2)(b"snippet")))
