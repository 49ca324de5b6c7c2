"""Runs the script once, as `python script.py` would. As a program, it does so in a fresh interpreter."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import traceback
import types
from typing import Any

from .heap import HeapWatch
from .native import capture_crashes
from .record import Record
from .tracing import SCRIPT, Tracer, describe


def run(record: Record, request: dict[str, Any]) -> int:
    """Returns the exit code."""
    capture_crashes(record)
    with open(SCRIPT, encoding="utf-8") as file:
        source = file.read()
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__file__ = SCRIPT
    sys.argv = [SCRIPT]
    pid, tracer, uncaught, exit_code = os.getpid(), None, None, 0
    try:
        code = compile(source, SCRIPT, "exec", dont_inherit=True)
        if request["trace"]:
            heap = request["heap"] and HeapWatch(record, source, **request["heap"])
            tracer = Tracer(record, heap)
            tracer.start()
        exec(code, main.__dict__)
    except BaseException as error:
        if not (isinstance(error, SystemExit) and not error.code):
            uncaught, exit_code = describe(error, error.__traceback__), 1
            trace = error.__traceback__ and error.__traceback__.tb_next
            traceback.print_exception(type(error), error, trace)
    if os.getpid() == pid:  # not in a process that the script forked
        with contextlib.suppress(OSError):  # the script has filled the disk
            record.note(finished=True, exception=uncaught)
            if tracer:
                tracer.stop(uncaught)
    return exit_code


if __name__ == "__main__":
    this_module = sys.modules[__name__]  # must outlive its replacement by the script
    with open(
        int(sys.argv[2]), "rb"
    ) as file:  # a descriptor, since the request may be too long for an argument
        asked = json.load(file)
    sys.exit(run(Record(json.loads(sys.argv[1])), asked))
