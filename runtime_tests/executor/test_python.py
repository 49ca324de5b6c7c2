import tensorflow as tf
from tensorflow.python.eager import context, executor

from runtime_tests.generic.placing import computed
from runtime_tests.support.checks import raises, same, sample
from runtime_tests.support.harness import Runtime


def test_async_mode_gives_the_same_values(runtime: Runtime, device: str) -> None:
    square = sample(8, 8)
    with context.executor_scope(executor.new_executor(enable_async=True)):
        same(computed(runtime, device, lambda x: x @ x + x, square), square @ square + square)


def test_an_async_error_surfaces_at_the_wait() -> None:
    values = tf.constant([1.0, 2.0])
    with context.executor_scope(executor.new_executor(enable_async=True)):
        tf.raw_ops.Gather(params=values, indices=[9])
        with raises(tf.errors.InvalidArgumentError, "is not in"):
            context.async_wait()
        tf.experimental.async_clear_error()
        same(-values, [-1, -2])
