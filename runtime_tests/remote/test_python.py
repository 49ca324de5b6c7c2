from __future__ import annotations

from typing import Any

import tensorflow as tf

from runtime_tests.support.checks import equal, same, sample
from runtime_tests.support.cluster import connect_to_workers, worker_device


def test_a_function_spans_two_workers() -> None:
    connect_to_workers(2)
    square = sample(4, 4)
    with tf.device(worker_device(0)):
        weights = tf.Variable(square)

    def step(x: Any) -> Any:
        with tf.device(worker_device(1)):
            product = x @ weights
        return weights.assign_add(product).read_value()

    same(tf.function(step, autograph=False)(tf.constant(square)), square + square @ square)
    equal(weights.device, worker_device(0), "the variable's device")
    same(weights.numpy(), square + square @ square, "the variable")
