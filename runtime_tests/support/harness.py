"""Runs one test in this process. A test passes by returning, and skips by raising `unittest.SkipTest`."""

from __future__ import annotations

import importlib
import inspect
from typing import Any, Callable, ContextManager, Protocol, Sequence, TypeVar

Test = TypeVar("Test")


class Runtime(Protocol):
    """All that the generic tests need of a runtime. A device is "cpu" or "gpu"."""

    ERRORS: tuple[type[Exception], ...]  # how it refuses bad input

    def prepare(self, device: str) -> None:
        """Asks for full precision, and forbids moving work to another device."""

    def on(self, device: str) -> ContextManager[object]:
        """Where ops run, for a runtime that does not go by their inputs."""

    def put(self, array: Any, device: str) -> Any: ...
    def get(self, tensor: Any) -> Any: ...
    def copy(self, tensor: Any, device: str) -> Any: ...
    def device_of(self, tensor: Any) -> str: ...
    def matmul(self, left: Any, right: Any) -> Any: ...
    def tanh(self, tensor: Any) -> Any: ...
    def total(self, tensor: Any) -> Any: ...
    def gradients(self, function: Callable[..., Any], inputs: Sequence[Any]) -> list[Any]: ...
    def to_dlpack(self, tensor: Any) -> Any: ...
    def from_dlpack(self, capsule: Any) -> Any: ...
    def gpu_bytes_in_use(self) -> int: ...


def fresh_interpreter(test: Test) -> Test:
    """For a test that imports the runtime itself. The runner finds this mark in the source."""
    return test


def run(module: str, function: str, adapter: str | None, device: str) -> None:
    """A test asks for `device` and `runtime` by the names of its parameters."""
    test = getattr(importlib.import_module(f"runtime_tests.{module}"), function)
    wanted = inspect.signature(test).parameters
    given: dict[str, Any] = {"device": device}
    if adapter and wanted:
        given["runtime"] = importlib.import_module(f"runtime_tests.{adapter}")
        given["runtime"].prepare(device)
    test(**{name: value for name, value in given.items() if name in wanted})
