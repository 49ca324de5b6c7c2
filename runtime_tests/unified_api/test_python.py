from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf

from runtime_tests.generic.placing import fetched
from runtime_tests.support.checks import equal, same, sample
from runtime_tests.support.harness import Runtime


def test_eager_and_traced_agree_on_several_outputs(runtime: Runtime, device: str) -> None:
    def computation(x: Any) -> list[Any]:
        top, bottom = tf.split(x @ x, 2)
        return [top, bottom, top - bottom]

    square, traced = sample(4, 4), tf.function(computation, autograph=False)
    top, bottom = np.split(square @ square, 2)
    with runtime.on(device):
        for function in (computation, traced, traced):
            outputs = [fetched(runtime, output, device) for output in function(runtime.put(square, device))]
            same(outputs, np.stack([top, bottom, top - bottom]))
    equal(traced.experimental_get_tracing_count(), 1, "the number of traces")
