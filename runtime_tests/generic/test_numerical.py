"""The runtime's gradients, against central differences of its own forward pass."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np

from runtime_tests.generic.placing import computed
from runtime_tests.support.checks import same, sample
from runtime_tests.support.harness import Runtime

_STEP = 1e-6  # in float64, the error of a difference is then about 1e-9
_TOLERANCE = 1e-6


def check_gradients(
    runtime: Runtime, device: str, function: Callable[..., Any], *shapes: tuple[int, ...]
) -> None:
    arrays = [sample(*shape, dtype=np.float64, seed=seed) / 2 for seed, shape in enumerate(shapes)]

    def moved(position: int, place: tuple[int, ...], step: float) -> float:
        changed = [np.array(array) for array in arrays]
        changed[position][place] += step
        return float(computed(runtime, "cpu", function, *changed))

    for position, shape in enumerate(shapes):
        expected = np.zeros(shape)
        for place in np.ndindex(*shape):
            expected[place] = (moved(position, place, _STEP) - moved(position, place, -_STEP)) / (2 * _STEP)

        def gradient(*inputs: Any, position: int = position) -> Any:
            return runtime.gradients(function, inputs)[position]

        same(computed(runtime, device, gradient, *arrays), expected, f"gradient {position}", _TOLERANCE)


def test_a_dense_layer(runtime: Runtime, device: str) -> None:
    def layer(batch: Any, weights: Any, bias: Any) -> Any:
        return runtime.total(runtime.tanh(runtime.matmul(batch, weights) + bias))

    check_gradients(runtime, device, layer, (2, 3), (3, 4), (4,))


def test_broadcast_arithmetic(runtime: Runtime, device: str) -> None:
    def blend(column: Any, row: Any, scalar: Any) -> Any:
        return runtime.total((column * row - scalar) / (row * row + 1))

    check_gradients(runtime, device, blend, (3, 1), (1, 4), ())


def test_an_input_that_is_used_twice(runtime: Runtime, device: str) -> None:
    check_gradients(runtime, device, lambda x: runtime.total(runtime.matmul(x, x) * x), (3, 3))
