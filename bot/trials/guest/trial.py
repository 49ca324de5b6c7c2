"""Runs the script once, as `python script.py` would. As a program, it does so in a fresh interpreter."""

from __future__ import annotations

import ast
import contextlib
import json
import os
import sys
import traceback
import types
from typing import Any

from .cuda import has_used_gpu
from .heap import HeapWatch
from .native import capture_crashes
from .record import Record
from .tracing import SCRIPT, Tracer, describe

ECHO = "echo = True"  # in a request's `before`, it prints each bare expression's value, as a notebook would


def _compile(source: str, echo: bool) -> types.CodeType:
    tree = ast.parse(source, SCRIPT)
    for statement in tree.body if echo else ():
        if isinstance(statement, ast.Expr) and not isinstance(statement.value, ast.Constant):
            hook = ast.parse("__import__('sys').displayhook(0)", mode="eval").body
            assert isinstance(hook, ast.Call)
            for node in ast.walk(hook):
                ast.copy_location(node, statement)
            hook.args, statement.value = [statement.value], hook
    return compile(tree, SCRIPT, "exec", dont_inherit=True)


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
    pid, tracer, uncaught, exit_code = os.getpid(), None, None, 0
    try:
        _write_files(request.get("files", {}))
        settings: dict[str, Any] = {}
        exec(request.get("before", ""), settings)
        code = _compile(source, settings.get("echo", False))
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
            record.note(used_gpu=has_used_gpu())
    return exit_code


if __name__ == "__main__":
    this_module = sys.modules[__name__]  # must outlive its replacement by the script
    with open(
        int(sys.argv[2]), "rb"
    ) as file:  # a descriptor, since the request may be too long for an argument
        asked = json.load(file)
    sys.exit(run(Record(json.loads(sys.argv[1])), asked))
