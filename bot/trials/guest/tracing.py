"""Follows the script's own frames: which lines it reached, and which exceptions it met."""

from __future__ import annotations

import contextlib
import sys
import threading
import time
import traceback
from collections import Counter
from types import CodeType, FrameType, TracebackType
from typing import Any, Callable, Iterator

from .heap import HeapWatch
from .record import SITE, SITE_FORMAT, Record

SCRIPT = "/tmp/work/script.py"
LONGEST_MESSAGE = 16_000
_MOST_STEPS = 200_000  # past this, a script's own arithmetic would be slowed too much
MOST_ERRORS = 40
_PROGRESS_SECONDS = 0.1
_CONTROL_FLOW = (StopIteration, StopAsyncIteration, GeneratorExit, SystemExit)

_positions: dict[CodeType, list[tuple[int | None, ...]]] = {}


def _site(code: CodeType, offset: int, line: int | None) -> tuple[int, ...]:
    """An instruction's line, column, end line and end column. Before Python 3.11 there is only the line."""
    if code not in _positions:
        _positions[code] = list(code.co_positions()) if hasattr(code, "co_positions") else []
    _, end_line, column, end_column = _positions[code][offset // 2] if _positions[code] else (0, 0, 0, 0)
    return (line or 0, column or 0, end_line or 0, end_column or 0)


def describe(error: BaseException, trace: TracebackType | None) -> dict[str, Any]:
    site: tuple[int, ...] = (0, 0, 0, 0)
    lines, functions = [], []
    while trace:
        code = trace.tb_frame.f_code
        if code.co_filename == SCRIPT:
            site = _site(code, trace.tb_lasti, trace.tb_lineno)
            lines.append(site[0])
        elif lines:
            functions.append(code.co_name)
        trace = trace.tb_next
    text = "".join(traceback.format_exception_only(type(error), error))
    message = error.msg if isinstance(error, SyntaxError) else text.partition(": ")[2]
    return {
        "type": type(error).__name__,
        "bases": [base.__name__ for base in type(error).__mro__[1:-1]][:20],
        "message": str(message).strip()[:LONGEST_MESSAGE].encode(errors="replace").decode(),
        "site": site,
        "lines": lines[-50:],
        "functions": functions[:50],
    }


class Tracer:
    def __init__(self, record: Record, heap: HeapWatch | None) -> None:
        self._record, self._heap = record, heap
        self._steps = self._noted = 0
        self._visits: Counter[tuple[CodeType, int, int]] = Counter()
        self._errors: dict[tuple[int, str], dict[str, Any]] = {}  # by where they were raised, and their type
        self._began = self._next_progress = time.monotonic()
        sys._getframe().f_trace_opcodes = True  # Python 3.12 looks at this before it reports any
        threading.settrace(self._on_call)

    @contextlib.contextmanager
    def following(self, wanted: bool) -> Iterator[None]:
        sys.settrace(self._on_call if wanted else None)
        try:
            yield
        finally:
            sys.settrace(None)

    def note_errors(self, uncaught: dict[str, Any] | None = None) -> None:
        """Writes down those since the last call, and last the one that no handler took."""
        errors = list(self._errors.items())[self._noted :]
        self._noted += len(errors)
        key = (uncaught["site"][0], uncaught["type"]) if uncaught else (0, "")
        noted = [{**error, "caught": True} for at, error in errors if at != key]
        if uncaught:
            noted.append({**uncaught, "turn": self._errors.get(key, {}).get("turn", 0)})
        if noted:
            self._record.note(errors=noted)

    def stop(self) -> None:
        self.note_errors()
        if self._steps < _MOST_STEPS:
            self._record.note(reached=list({line for _, _, line in list(self._visits) if line}))
        if self._heap:
            self._heap.report()

    def _on_call(self, frame: FrameType, _event: str, _argument: Any) -> Callable[..., Any] | None:
        if time.monotonic() > self._next_progress:
            self._note_progress()
        if frame.f_code.co_filename != SCRIPT:
            return None
        frame.f_trace = self._on_step
        frame.f_trace_opcodes = self._steps < _MOST_STEPS
        frame.f_trace_lines = self._heap is not None
        return self._on_step

    def _note_progress(self) -> None:
        """Tells a slow script from one that hangs. Ever longer pauses keep the notes short."""
        now = time.monotonic()
        self._next_progress = now + max(_PROGRESS_SECONDS, (now - self._began) / 20)
        self._record.note(last_progress=now)

    def _on_step(self, frame: FrameType, event: str, argument: Any) -> Callable[..., Any]:
        if event == "opcode":
            if time.monotonic() > self._next_progress:
                self._note_progress()
            place = (frame.f_code, frame.f_lasti, frame.f_lineno)
            self._steps += 1
            self._visits[place] += 1
            site = (*_site(*place), self._visits[place])
            if self._steps >= _MOST_STEPS:
                frame.f_trace_opcodes, site = False, (0, 0, 0, 0, 0)
                if self._steps == _MOST_STEPS:  # its own loops can no longer be followed
                    self._record.note(last_progress=1e18)
            SITE_FORMAT.pack_into(self._record.page, SITE, *site)
        elif event == "line" and self._heap:
            self._heap.on_line(frame)
        elif event == "exception" and not issubclass(argument[0], _CONTROL_FLOW):
            self._on_error(frame, argument[1], argument[2])
        return self._on_step

    def _on_error(self, frame: FrameType, error: BaseException, trace: TracebackType) -> None:
        """Each frame of the script that it passes tells of it again, with a longer traceback."""
        lines = [line for inner, line in traceback.walk_tb(trace) if inner.f_code.co_filename == SCRIPT]
        key = (lines[-1] if lines else 0, type(error).__name__)
        if key in self._errors:
            self._errors[key]["lines"] = max(self._errors[key]["lines"], lines[-50:], key=len)
        elif len(self._errors) < MOST_ERRORS:
            # After a call of Python code, the frame points past the instruction that made it.
            visits = (self._visits[frame.f_code, at, frame.f_lineno] for at in range(frame.f_lasti, -1, -1))
            turn = next(filter(None, visits), 0)
            self._errors[key] = {**describe(error, trace), "turn": turn}
