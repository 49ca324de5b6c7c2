"""What one trial showed. It came out of a sandbox, so its shape is checked and its text is untrusted."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from bot.findings import CRASHES, Frame, Outcome

Number = Annotated[int, Field(ge=-(2**63), lt=2**64)]
Site = tuple[Number, Number, Number, Number]  # line, column, end line, end column; zero where unknown
NOWHERE: Site = (0, 0, 0, 0)


class Raised(BaseModel):
    type: str
    bases: list[str] = []
    message: str = Field(default="", max_length=16_000)
    site: Site = NOWHERE
    turn: Number = 0  # how often the script had come to that site
    lines: list[Number] = Field(default=[], max_length=50)  # the script's in the traceback, outermost first
    functions: list[str] = []  # the other functions in it
    caught: bool = False

    @property
    def line(self) -> int:
        return self.site[0]

    @property
    def line_and_type(self) -> tuple[int, str]:
        """What makes it the same error in another trial, where its message may differ."""
        return self.line, self.type

    def is_a(self, type_: str) -> bool:
        return type_ == self.type or type_ in self.bases

    def __str__(self) -> str:
        return f"{self.type[:100]}: {self.message[:1000]}".removesuffix(": ")


class Shown(BaseModel):
    """A line that the script printed, or a value that one of its statements came to."""

    line: Number
    how: Literal["printed", "echoed", "assigned", "compared"] = "printed"
    text: str = Field(max_length=2000)


class Loop(BaseModel):
    place: tuple[Number, Number]
    seconds: float
    # An iteration, the bytes in the heap, and the bytes that are mapped past the allocator.
    samples: list[tuple[Number, Number, Number]] = Field(max_length=100)


@dataclass(frozen=True)
class Crash:
    frames: list[Frame] = field(default_factory=list)
    site: str | None = None  # the function or operation that the crash is named after
    source_path: str | None = None
    fault_address: int | None = None
    failed_check: str | None = None
    broken_heap: bool = False  # found by the allocator, so the frames show a victim and not the culprit
    memory_corruption: bool = False
    in_runtime: bool = True  # false only if the script signalled itself, or crashed in other code
    generated: bool = False  # it is in code that was compiled during the run, which has no lasting name


class Course(BaseModel):
    """How a script's run went, as the sandbox tells it."""

    shown: list[Shown] = Field(default=[], max_length=2000)
    errors: list[Raised] = Field(default=[], max_length=100)  # in order, with each `SystemExit`
    skipped: list[Number] = []  # the first lines of the statements that needed one that failed
    # Lines of bare expressions, each with a method that a notebook would call and we did not, or that raised.
    unshown: list[tuple[Number, Annotated[str, Field(pattern=r"^_[a-z_]{1,20}_$")]]] = []
    has_figures: bool = False  # Matplotlib had some open at the end
    reached: list[Number] | None = None  # lines; None if it did not end, or was too long to follow
    last_site: Site = NOWHERE
    last_site_visits: Number = 0
    finished: bool = False  # the script came to its end; the process may still have crashed
    left_running: bool = False  # another thread was still at work then
    exit_code: Number | None = None
    in_child: bool = False  # the signal, the fault and the Python stack are those of a child process
    left_files: bool = False  # beside the script
    used_gpu: bool | None = None  # None if it ended before it could be asked
    loops: list[Loop] = []
    stopped_early: bool = False  # by us, once the heap was measured
    released: Number = 0  # bytes of the growth that the script itself had gathered
    # Seen from outside.
    output: str = ""
    limit: Literal["time", "memory", "process", "disk"] | None = None
    stalled: bool = False  # it met the time limit, and made no Python call in the second half of it
    fresh: bool = False  # in a new interpreter, and not a fork
    seconds: float = 0

    @property
    def exception(self) -> Raised | None:
        """The one that would have ended `python script.py`."""
        return next((error for error in self.errors if not error.caught and self.exit_code), None)


class Record(Course):
    outcome: Outcome = "ok"
    stack: list[Number] = []  # the script's lines where it died or was stopped, outermost first
    crash: Crash = Crash()
    deferred: bool = False  # it died while running work that an earlier line had defined
    origin: int = 0  # of a fork: which of the build's imports it was forked from

    @property
    def crashed(self) -> bool:
        return self.outcome in CRASHES

    @property
    def survived(self) -> bool:
        return self.outcome in {"ok", "exception"}
