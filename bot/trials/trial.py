"""What one run of a script showed. It came out of a sandbox, so its shape is checked and its text untrusted."""

import re
import signal as signals
from functools import cached_property
from typing import Annotated

from pydantic import BaseModel, Field

from bot.findings import CRASHES, Outcome
from bot.sandbox.caps import Limit
from bot.trials.guest.record import DEPTH
from bot.trials.guest.tracing import LONGEST_MESSAGE, MOST_CAUGHT, SCRIPT

Number = Annotated[int, Field(ge=-(2**63), lt=2**64)]
Site = tuple[Number, Number, Number, Number]  # line, column, end line, end column; zero where unknown
Places = Annotated[list[tuple[str, Number]], Field(max_length=DEPTH)]  # a library and an offset in its file

_BY_SIGNAL: dict[int, Outcome] = {
    signals.SIGSEGV: "segfault",
    signals.SIGABRT: "abort",
    signals.SIGFPE: "fpe",
}
_PYTHON_FRAME = re.compile(r'^  File "(.*)", line (\d{1,9}) in (.*)$', re.MULTILINE)


class Raised(BaseModel):
    type: str
    message: str = Field(max_length=LONGEST_MESSAGE)
    site: Site
    lines: list[Number] = Field(max_length=50)  # the script's lines in the traceback, outermost first
    functions: list[str]  # the other functions in it

    def __str__(self) -> str:
        return f"{self.type[:100]}: {self.message[:1000]}".removesuffix(": ")


class Fault(BaseModel):
    code: Number
    address: Number
    stack_pointer: Number
    frames: Places
    thrown: Places  # the stack of the last C++ throw


class Loop(BaseModel):
    place: tuple[Number, Number]
    seconds: float
    samples: list[tuple[Number, Number]] = Field(max_length=100)  # (iteration, heap bytes)


class Trial(BaseModel):
    # Told by the sandbox.
    signal: Number | None = None
    in_child: bool = False  # the signal, the fault and the Python stack are those of a child process
    exit_code: Number | None = None
    timed_out: bool = False
    finished: bool = False  # the script came to its end or raised; the process may still have crashed
    used_gpu: bool | None = None  # None if it ended before it could be asked
    disk_full: bool = False
    exception: Raised | None = None
    caught: list[Raised] = Field(default=[], max_length=MOST_CAUGHT)
    reached: list[tuple[Site, Number]] | None = None  # with the number of visits; None if not traced
    last_site: Site = (0, 0, 0, 0)
    last_site_visits: Number = 0
    python_stack: str = ""
    fault: Fault | None = None
    loops: list[Loop] = []
    stopped_early: bool = False  # by us, once the heap was measured
    released: Number = 0
    last_progress: float = 0  # seconds into a traced script at which any thread last made a Python call
    # Seen from outside.
    output: str = ""
    limit: Limit | None = None
    lost: bool = False  # the sandbox ended without an answer
    fresh: bool = False
    seconds: float = 0
    time_limit: float = 0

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

    @property
    def errors(self) -> list[Raised]:
        """Those that the script caught, and last the one that it did not."""
        return [*self.caught, *filter(None, [self.exception])]

    @property
    def output_is_cut(self) -> bool:
        return " bytes left out ...]" in self.output

    @cached_property
    def python_frames(self) -> list[tuple[str, int, str]]:
        """Files, lines and functions, innermost first, of the thread that was in the script when the signal came."""
        threads = sorted(self.python_stack.split("\n\n"), key=lambda text: "Current thread" not in text)
        stack = next((text for text in threads if f'"{SCRIPT}"' in text), "")
        return [(file, int(line), function) for file, line, function in _PYTHON_FRAME.findall(stack)]

    @property
    def script_lines(self) -> list[int]:
        """Where the script was when it died or raised, outermost first."""
        if self.outcome == "exception":
            return self.exception.lines if self.exception else []
        lines = [line for file, line, _ in reversed(self.python_frames) if file == SCRIPT]
        # A stack that overflows in one of the runtime's threads leaves no handler room to run.
        traced = self.crashed and not self.finished and self.last_site[0] > 0
        return lines or ([self.last_site[0]] if traced else [])
