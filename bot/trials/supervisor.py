"""Our end of a supervisor: the process in a sandbox that forks one report's trials, one at a time."""

import json
import math
import socket
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Self

from pydantic import ValidationError

from bot.callbacks import IsCancelled
from bot.errors import Cancelled
from bot.sandbox.bubblewrap import View
from bot.sandbox.caps import Caps
from bot.sandbox.process import POLL_SECONDS, NestedSandbox, Sandbox, WatchedSandbox, select_readable
from bot.trials.trial import Trial

SETUP_SECONDS = 300  # for an import or a control, with a cold disk
_ANSWER_SECONDS = 15  # once a trial's time is up
_MOST_SLOWDOWN = 20  # on a machine busier than this, a trial is given up and not judged
_CLOCK_SECONDS = 0.2  # between two readings of a sandbox's clock
_LONGEST_ANSWER = 8 << 20


class Supervisor:
    """Not for several threads at once. After a cap or a cancelling it is no longer `alive`."""

    def __init__(self, sandbox: WatchedSandbox, channel: socket.socket) -> None:
        self.sandbox, self.channel = sandbox, channel
        channel.settimeout(SETUP_SECONDS)

    @classmethod
    def start(cls, program: Sequence[str], arguments: Sequence[str], view: View, caps: Caps) -> Self:
        """In a new bubblewrap sandbox. The program's first argument is its end of the channel."""
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                command = [*program, str(theirs.fileno()), *arguments]
                return cls(Sandbox(command, view, caps, [theirs.fileno()]), ours)
            except BaseException:
                ours.close()
                raise

    @classmethod
    def fork(cls, warm_channel: socket.socket, caps: Caps) -> Self:
        """In a sandbox that a warm process builds."""
        ours, theirs = socket.socketpair()
        try:
            return cls(NestedSandbox(warm_channel, (ours, theirs), caps), ours)
        except BaseException:
            ours.close()
            raise

    @property
    def alive(self) -> bool:
        return not self.sandbox.wait(0)

    def close(self) -> None:
        self.sandbox.kill()
        self.channel.close()

    def await_ready(self, cancelled: IsCancelled) -> Trial:
        """The outcome is `ok` once it can take requests."""
        return self._receive(lambda: SETUP_SECONDS, cancelled)

    def ask(
        self, request: Mapping[str, object], timeout: Callable[[], float], cancelled: IsCancelled
    ) -> Trial:
        """`timeout` is asked again and again, since it may become known only while the trial runs."""
        self.sandbox.cpu.restart_clock()
        self._send(json.dumps(request).encode())
        return self._receive(timeout, cancelled)

    def _send(self, line: bytes) -> None:
        with suppress(OSError):  # a sandbox that has gone shows as a missing answer
            self.channel.sendall(line + b"\n")

    def _receive(self, timeout: Callable[[], float], cancelled: IsCancelled) -> Trial:
        started, answer, next_reading = time.monotonic(), bytearray(), 0.0
        half_time = math.inf  # by the sandbox's clock, which a busy machine does not move
        while not answer.endswith(b"\n") and len(answer) < _LONGEST_ANSWER:
            if cancelled():
                self.close()
                raise Cancelled
            if select_readable([self.channel.fileno()], POLL_SECONDS):
                if not (chunk := self._read()):
                    break
                answer += chunk
            passed, allowed = time.monotonic() - started, timeout()
            if passed > max(allowed / 2, next_reading):
                next_reading, charged = passed + _CLOCK_SECONDS, self.sandbox.cpu.clock()
                half_time = min(half_time, time.monotonic() if charged > allowed / 2 else math.inf)
                if charged > allowed + _ANSWER_SECONDS:
                    self.sandbox.kill("time")
                elif passed > _MOST_SLOWDOWN * (allowed + _ANSWER_SECONDS):
                    self.sandbox.kill()
                elif charged > allowed:
                    self._send(b"")
        try:
            trial = Trial.model_validate_json(answer)
        except ValidationError:
            self.close()
            trial = Trial(lost=True)
        trial.output, trial.limit = self.sandbox.take_output(), self.sandbox.limit
        trial.seconds = time.monotonic() - started
        trial.stalled = trial.outcome == "timeout" and 0 < trial.last_progress < half_time
        return trial

    def _read(self) -> bytes:
        with suppress(OSError):
            if chunk := self.channel.recv(1 << 16):
                return chunk
        self.sandbox.wait(1)  # for its last words
        return b""
