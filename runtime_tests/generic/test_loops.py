from __future__ import annotations

from contextlib import suppress
from typing import Any, Callable

from runtime_tests.generic.placing import fetched
from runtime_tests.support.checks import sample
from runtime_tests.support.harness import Runtime
from runtime_tests.support.heap import stays_flat

_SQUARE = sample(8, 8)


def _loop(runtime: Runtime, device: str, step: Callable[[Any], Any]) -> None:
    """Fetching each result also waits for the device, whose queue would otherwise look like a leak."""
    with runtime.on(device):
        stays_flat(
            lambda: fetched(runtime, step(runtime.put(_SQUARE, device)), device),
            gpu_bytes=runtime.gpu_bytes_in_use if device == "gpu" else None,
        )


def test_products(runtime: Runtime, device: str) -> None:
    _loop(runtime, device, lambda x: runtime.matmul(x, x))


def test_copies(runtime: Runtime, device: str) -> None:
    _loop(runtime, device, lambda x: runtime.copy(runtime.copy(x, "cpu"), device))


def test_dlpack_round_trips_and_unused_capsules(runtime: Runtime, device: str) -> None:
    def step(x: Any) -> Any:
        runtime.to_dlpack(x)
        return runtime.from_dlpack(runtime.to_dlpack(x))

    _loop(runtime, device, step)


def test_gradients(runtime: Runtime, device: str) -> None:
    _loop(runtime, device, lambda x: runtime.gradients(lambda y: runtime.total(runtime.tanh(y)), [x])[0])


def test_refused_ops(runtime: Runtime, device: str) -> None:
    misfit = runtime.put(sample(3, 3), device)

    def step(x: Any) -> Any:
        with suppress(*runtime.ERRORS):
            runtime.matmul(x, misfit)
        return x

    _loop(runtime, device, step)
