"""Puts a time limit on the whole of a blocking call."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")


def within(seconds: float, call: Callable[[], Result]) -> Result:
    """Returns what `call` returns, or raises `TimeoutError`.

    An HTTP library's timeout holds for each read, so an answer that drips in never meets it. A late call cannot
    be stopped: it is left to end on its thread, and needs a timeout of its own for a connection gone silent.
    """
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="deadline", daemon=True).start()
    return outcome.result(seconds)
