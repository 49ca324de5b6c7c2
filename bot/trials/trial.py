"""What one run of a script showed. It came out of a sandbox, so its shape is checked and its text untrusted."""

import re
import signal as signals
from functools import cached_property
from typing import Annotated

from pydantic import BaseModel, Field

from bot.claims.record import Course, Number
from bot.findings import CRASHES, Outcome
from bot.trials.guest.record import DEPTH
from bot.trials.guest.tracing import SCRIPT

Places = Annotated[list[tuple[str, Number]], Field(max_length=DEPTH)]  # a library and an offset in its file

_BY_SIGNAL: dict[int, Outcome] = {
    signals.SIGSEGV: "segfault",
    signals.SIGABRT: "abort",
    signals.SIGFPE: "fpe",
}
_PYTHON_FRAME = re.compile(r'^  File "(.*)", line (\d{1,9}) in (.*)$', re.MULTILINE)


class Fault(BaseModel):
    code: Number
    address: Number
    stack_pointer: Number
    frames: Places
    thrown: Places  # the stack of the last C++ throw


class Trial(Course):
    signal: Number | None = None
    timed_out: bool = False
    disk_full: bool = False
    python_stack: str = ""
    fault: Fault | None = None
    last_progress: float = 0  # the monotonic time at which any thread last made a Python call
    lost: bool = False  # the sandbox ended without an answer

    @property
    def outcome(self) -> Outcome:
        if self.limit == "memory":
            return "oom"
        if self.limit == "time" or self.timed_out:
            return "timeout"
        if self.limit or self.lost:
            return "error"
        if self.signal:
            return _BY_SIGNAL.get(self.signal, "signal")
        return "exception" if self.exit_code else "ok"

    @property
    def crashed(self) -> bool:
        return self.outcome in CRASHES

    @cached_property
    def python_frames(self) -> list[tuple[str, int, str]]:
        """Files, lines and functions, innermost first, of the thread that was in the script when the signal came."""
        threads = sorted(self.python_stack.split("\n\n"), key=lambda text: "Current thread" not in text)
        stack = next((text for text in threads if f'"{SCRIPT}"' in text), "")
        return [(file, int(line), function) for file, line, function in _PYTHON_FRAME.findall(stack)]

    @property
    def script_lines(self) -> list[int]:
        """Where the script was when it died, outermost first."""
        lines = [line for file, line, _ in reversed(self.python_frames) if file == SCRIPT]
        # A stack that overflows in one of the runtime's threads leaves no handler room to run.
        traced = self.crashed and not self.finished and self.last_site[0] > 0
        return lines or ([self.last_site[0]] if traced else [])
