"""Runs the script once: whole, or statement by statement. As a program, it does so in a fresh interpreter."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import threading
import traceback
import types
from typing import Any

from .cuda import await_gpu, has_used_gpu
from .heap import HeapWatch
from .native import capture_crashes
from .record import Record
from .stepping import Notebook
from .tracing import SCRIPT, Tracer, describe


def _write_files(files: dict[str, str]) -> None:
    folder = os.path.dirname(SCRIPT)
    sys.path.insert(0, folder)
    for name, text in files.items():
        path = os.path.join(folder, name)
        if path != SCRIPT:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "w", encoding="utf-8", errors="replace") as file:
                file.write(text)


def run(record: Record, request: dict[str, Any]) -> int:
    """Returns the exit code."""
    capture_crashes(record)
    with open(SCRIPT, encoding="utf-8") as file:
        source = file.read()
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__file__ = SCRIPT
    sys.argv = [SCRIPT]
    pid, tracer, exit_code = os.getpid(), None, 0

    def on_error(error: BaseException) -> None:
        nonlocal exit_code
        described, trace = describe(error, error.__traceback__), error.__traceback__
        if not (isinstance(error, SystemExit) and not error.code):
            exit_code = 1
            while trace and trace.tb_frame.f_code.co_filename != SCRIPT:
                trace = trace.tb_next
            traceback.print_exception(type(error), error, trace)
        if os.getpid() != pid:  # in a process that the script forked
            os._exit(exit_code)
        if tracer:
            tracer.note_errors(described)
        elif exit_code:
            record.note(errors=[described])

    folder, given = os.path.dirname(SCRIPT), set()
    try:
        _write_files(request.get("files", {}))
        given = set(os.listdir(folder))
        exec(request.get("before", ""), {})
        try:
            if request["trace"]:
                tracer = Tracer(record, request["heap"] and HeapWatch(record, source, **request["heap"]))
                Notebook(source, record, tracer).run(main.__dict__, on_error)
            else:
                exec(compile(source, SCRIPT, "exec", dont_inherit=True), main.__dict__)
        except SystemExit as leaving:
            if not (exit_code or leaving.code):
                await_gpu()
            raise
        if not exit_code:
            await_gpu()
    except BaseException as error:
        on_error(error)
    if os.getpid() == pid:
        record.note(finished=True, left_running=threading.active_count() > 1)
        if tracer:
            tracer.stop()
        record.note(used_gpu=has_used_gpu())
        with contextlib.suppress(OSError):
            record.note(left_files=bool(set(os.listdir(folder)) - given))
        with contextlib.suppress(Exception):
            record.note(has_figures=bool(sys.modules["matplotlib.pyplot"].get_fignums()))
    return exit_code


if __name__ == "__main__":
    this_module = sys.modules[__name__]  # must outlive its replacement by the script
    with open(
        int(sys.argv[2]), "rb"
    ) as file:  # a descriptor, since the request may be too long for an argument
        asked = json.load(file)
    sys.exit(run(Record(json.loads(sys.argv[1])), asked))
