"""From a trial's addresses to a crash: its frames, signature, source path and signs of corruption."""

import os
import re
import signal
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from pathlib import Path, PurePosixPath

from bot.builds.cache import Installed
from bot.claims.record import Crash
from bot.config.stacks import Stacks
from bot.findings import Frame
from bot.trials.elf_symbols import Library, open_library
from bot.trials.guest import snippet
from bot.trials.guest.tracing import SCRIPT
from bot.trials.trial import Places, Trial

_MOST_FRAMES = 40
_SYSTEM_FOLDERS = (Path("/usr/lib"), Path("/lib"), Path("/usr/lib64"), Path("/lib64"))
_SYSTEM_LIBRARY = re.compile(
    r"(lib(c|c_malloc_debug|m|pthread|stdc\+\+|gcc_s|ffi|python[\d.]+)[.-]|ld-|python[\d.]*$)"
)
_C_LIBRARY = re.compile(r"lib(c|c_malloc_debug|pthread|stdc\+\+|gcc_s)[.-]")
_FOREIGN_CALL = re.compile(r"libffi[.-]|_ctypes\.|_cffi_backend\.")
_PACKAGE = re.compile(r".*/(?:site|dist)-packages/([^/]+)")
# The others come only from a process that sends them.
_FAULT_SIGNALS = frozenset(
    {
        signal.SIGSEGV,
        signal.SIGABRT,
        signal.SIGFPE,
        signal.SIGBUS,
        signal.SIGILL,
        signal.SIGTRAP,
        signal.SIGSYS,
    }
)
_STANDARD = re.compile(
    r"std::|__gnu_cxx::|operator (new|delete)|__clang_call_terminate|_?Py|operator\(\)$|_FUN$"
)
_EVALUATES_PYTHON = "_PyEval_EvalFrame"
_CONDITION = re.compile(r"(?:Check failed: )?(.*?)(?: \([^()]* vs\. .*)?$")
_RETHROWN = re.compile(r"pybind11::detail::(raise_err|translate_exception)")
_BROKEN_HEAP = re.compile(
    r"^(?:(?:free|malloc|realloc|munmap_chunk|malloc_consolidate|_int_\w+|mremap_chunk|tcache_\w+)\(\): "
    r"|double free or corruption|corrupted (?:size|double-linked|top)|Fatal glibc error: malloc|malloc\.c:\d+"
    r"|memory clobbered (?:before|past)|block freed twice"
    r"|\*\*\* (?:stack smashing|buffer overflow) detected).*",
    re.MULTILINE,
)
_ALLOCATOR = re.compile(r"(__libc_)?(c?free|malloc|calloc|realloc|memalign|posix_memalign|aligned_alloc)$")
_TERMINATE = re.compile(
    r"^terminate called.*(?:\n\s*what\(\):.*(?:\n.*){0,3})?|^.*Assertion .* failed.*", re.M
)
# As ClusterFuzz has it: a fault in the first page is a null pointer, which an attacker cannot steer.
_NULL_PAGE = 0x1000
_NEAR_STACK = 1 << 16
_SI_KERNEL = 0x80  # an address so wild that the processor does not report it
_NAME_PARTS = re.compile(
    r"operator\s*(?:\(\)|\[\]|<=>|<<=?|>>=?|->|[<>]=?| new| delete)|[<>(){}\[\]]|[^<>(){}\[\]o]+|o"
)
_LAMBDA = re.compile(r"::(\$_\d+|'lambda\d*'|(?=::)).*")


@dataclass(frozen=True)
class _Place:
    frame: Frame
    path: str  # of its library; empty for code that was generated in memory
    source_path: str | None
    generated: bool  # in no file that the sandbox was shown
    foreign: bool  # in the system's or Python's own code, or in none that has a name


def plain_name(function: str) -> str:
    """Without template arguments, parameters, return type and lambda suffixes, which change between builds."""
    depth, kept = 0, []
    for part in _NAME_PARTS.findall(function.replace("(anonymous namespace)::", "")):
        if part in "<({[":
            depth += 1
        elif part in ">)}]":
            depth = max(depth - 1, 0)
        elif depth == 0:
            kept.append(part)
    name = re.sub(r" (const|volatile|&+)(?!\w)", "", "".join(kept)).replace("operator ", "operator\0")
    return _LAMBDA.sub("", (name.split() or [function])[-1]).replace("\0", " ")[:200]


class Symboliser:
    def __init__(self, installed: Installed, rules: Stacks) -> None:
        self._rules, self._index_folder = rules, installed.symbols
        self._runtime_folders = installed.interpreter.mounts
        self._module_folder = installed.interpreter.module_folder

    def prepare(self, module_folder: Path) -> None:
        """Indexes the large libraries now, so that a first crash need not wait for it."""
        for path in module_folder.glob("*.so*"):
            if file := self._shown_file(str(path)):
                self._library(file)

    def analyse(self, trial: Trial) -> Crash:
        fault = trial.fault
        # The first two frames are our handler and the kernel's return.
        stack = self._resolve(fault.frames[2:], exact_top=True) if fault else []
        broken_heap = _allocator_aborted(trial, stack)
        message = self._failed_check(trial.output, broken_heap)
        if fault is None:
            return Crash(
                failed_check=message,
                broken_heap=broken_heap,
                memory_corruption=broken_heap,
                in_runtime=not trial.crashed or trial.signal in _FAULT_SIGNALS,
            )
        rethrown = fault.thrown and any(_RETHROWN.match(place.frame.function) for place in stack[:8])
        if rethrown:
            stack = self._resolve(fault.thrown[1:])
        in_libc = [place.frame for place in stack[:8] if _C_LIBRARY.match(place.frame.library or "")]
        broken_heap |= trial.outcome == "segfault" and any(_ALLOCATOR.match(f.function) for f in in_libc)
        in_runtime = self._in_runtime(trial, stack, sent=fault.code <= 0, broken_heap=broken_heap)
        stack = list(dropwhile(lambda place: _is_unnamed_libc(place.frame), stack)) or stack
        addressed = trial.signal in {signal.SIGSEGV, signal.SIGBUS} and fault.code > 0 and not rethrown
        far = fault.address >= _NULL_PAGE and abs(fault.address - fault.stack_pointer) > _NEAR_STACK
        site, source_path = self._blame(stack, trial, message)
        return Crash(
            frames=[place.frame for place in stack[:_MOST_FRAMES]],
            site=site,
            source_path=None if broken_heap else source_path,
            generated=next((place.generated for place in stack if not _is_system(place.path)), False),
            fault_address=fault.address if addressed and fault.code != _SI_KERNEL else None,
            failed_check=message,
            broken_heap=broken_heap,
            memory_corruption=broken_heap or (addressed and (far or fault.code == _SI_KERNEL)),
            in_runtime=in_runtime,
        )

    def _blame(self, stack: list[_Place], trial: Trial, check: str | None) -> tuple[str | None, str | None]:
        """Finds the crash's site and source path, among the frames above any Python code or dispatcher."""
        stack = list(takewhile(lambda place: not place.frame.function.startswith(_EVALUATES_PYTHON), stack))
        above = stack[:1] + list(takewhile(lambda place: not self._dispatches(place), stack[1:]))
        telling = [place for place in above if self._tells(place)]
        ours = [place for place in telling if place.frame.function.startswith(self._rules.namespaces)]
        if blamed := ours or telling:
            paths = (place.source_path for place in blamed[:3])
            return self._common_name(blamed[0].frame.function), next(filter(None, paths), None)
        if len(above) == len(stack):
            return None, None
        # What the dispatcher called has no name of its own, as a lambda has none.
        kind, source_path = self._dispatches(stack[len(above)]), above[-1].source_path
        if operation := self._operation(trial):
            return f"{kind} of {operation}", source_path
        condition = _CONDITION.sub(r"\1", check or "", count=1)
        return f"{kind}: {condition[:100]}" if condition else None, source_path

    def _dispatches(self, place: _Place) -> str | None:
        """Names the kind of code that a frame calls, if it is a dispatcher's."""
        for kind, patterns in self._rules.dispatchers.items():
            if any(pattern.match(place.frame.function) for pattern in patterns):
                return kind
        return None

    def _operation(self, trial: Trial) -> str | None:
        for file, _, function in takewhile(lambda frame: frame[0] != SCRIPT, trial.python_frames):
            for pattern in self._rules.operations:
                if found := pattern.search(f"{file[-200:]}:{function[:100]}"):
                    return found[1]
        return None

    def _in_runtime(self, trial: Trial, stack: list[_Place], *, sent: bool, broken_heap: bool) -> bool:
        """Says whether the runtime may be at fault. `sent` is true of a signal that the processor did not raise."""
        files = _files_called(trial.python_stack)
        callers = list(dropwhile(lambda place: _C_LIBRARY.match(place.frame.library or ""), stack))
        if not trial.crashed or not callers or any(map(self._belongs_to_runtime, files)):
            return True
        caller = callers[0]
        if _FOREIGN_CALL.match(caller.frame.library or "") and (sent or broken_heap):
            return False
        # What the allocator or the interpreter finds damaged, anyone may have damaged before.
        if broken_heap or "Fatal Python error" in trial.output:
            return True
        if _is_system(caller.path) and (sent or caller.frame.function.startswith("faulthandler_")):
            return False
        own = PurePosixPath(snippet.LIBRARY).name  # a report's C or C++
        libraries = [place for place in stack if not _is_system(place.path) and place.frame.library != own]
        if any(self._belongs_to_runtime(place.path) or not _PACKAGE.match(place.path) for place in libraries):
            return True
        return not libraries and not any(_FOREIGN_CALL.match(place.frame.library or "") for place in stack)

    def _belongs_to_runtime(self, path: str) -> bool:
        """Packages whose names start with the module's count too, since they hold its native code and add-ons."""
        package = _PACKAGE.match(path)
        named_alike = package is not None and package[1].startswith(self._module_folder.stem)
        return named_alike or PurePosixPath(path).is_relative_to(self._module_folder)

    def _failed_check(self, output: str, broken_heap: bool) -> str | None:
        patterns = (*self._rules.failed_checks, *([_BROKEN_HEAP] if broken_heap else []), _TERMINATE)
        last_words = "\n".join(line[:1000] for line in output.splitlines()[-30:])
        for found in filter(None, (pattern.search(last_words) for pattern in patterns)):
            return " ".join((found.groupdict().get("check") or found[0]).split())[:300]
        return None

    def _tells(self, place: _Place) -> bool:
        ignored = (_STANDARD, *self._rules.ignore)
        function = place.frame.function
        is_lambda = f"{function}::" in self._rules.namespaces  # its namespace is all that is left of its name
        return not (place.foreign or is_lambda or any(pattern.match(function) for pattern in ignored))

    def _common_name(self, function: str) -> str:
        for pattern in self._rules.same_code:
            function = pattern.sub("", function)
        return function

    def _resolve(self, places: Places, exact_top: bool = False) -> list[_Place]:
        stack = []
        files = {path: self._shown_file(path) for path in {path for path, _ in places}}
        libraries = {path: file and self._library(file) for path, file in files.items()}
        for depth, (path, offset) in enumerate(places):
            library = libraries[path]
            # A return address lies just past its call, which may be the function's last instruction.
            found = library and library.look_up(offset - (depth > 0 or not exact_top))
            frame = Frame(
                function=plain_name(found.function) if found else "??",
                library=PurePosixPath(path).name[:100] or None,
                file=found.file if found else None,
            )
            foreign = not found or _is_system(path)
            stack.append(_Place(frame, path, found.source_path if found else None, not files[path], foreign))
        return stack

    def _shown_file(self, path: str) -> Path | None:
        """Finds a file that the sandbox named, provided that it is one that the sandbox was shown."""
        with suppress(OSError, ValueError):
            real = Path(os.path.realpath(path))
            shown = (*self._runtime_folders, *_SYSTEM_FOLDERS)
            if path and real.is_file() and any(real.is_relative_to(folder.resolve()) for folder in shown):
                return real
        return None

    def _library(self, file: Path) -> Library | None:
        with suppress(OSError):
            return open_library(file, self._index_folder, self._rules.source_roots)
        return None


def _is_system(path: str) -> bool:
    """Says whether a library is the system's, or a part of Python."""
    return "/lib-dynload/" in path or bool(_SYSTEM_LIBRARY.match(PurePosixPath(path).name))


def _files_called(python_stack: str) -> Iterator[str]:
    """Yields the Python files that had been entered from the script, and those of the thread that crashed."""
    for thread in python_stack.split("\n\n"):
        files = re.findall(r'(?m)^  File "(.*)", line', thread)
        if SCRIPT in files or "Current thread" in thread:
            yield from takewhile(SCRIPT.__ne__, files)


def _allocator_aborted(trial: Trial, stack: list[_Place]) -> bool:
    """Says whether the C library found memory damaged. A script can print the same words, and then abort."""
    if trial.outcome != "abort" or not _BROKEN_HEAP.search(trial.output):
        return False
    callers = list(dropwhile(lambda place: place.frame.function != "abort", stack))[1:]
    return not callers or bool(_C_LIBRARY.match(callers[0].frame.library or ""))


def _is_unnamed_libc(frame: Frame) -> bool:
    return bool(_C_LIBRARY.match(frame.library or "")) and frame.function in {
        "??",
        "gsignal",
        "raise",
        "abort",
    }
