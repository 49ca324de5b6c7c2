from __future__ import annotations

import weakref
from typing import Any

import numpy as np
import tensorflow as tf

from runtime_tests.generic.placing import computed, fetched
from runtime_tests.generic.test_numerical import check_gradients
from runtime_tests.support.checks import equal, raises, same, sample
from runtime_tests.support.harness import Runtime

VALUES = sample(5)


def test_a_one_shot_tape_answers_once() -> None:
    x = tf.Variable(VALUES)
    with tf.GradientTape() as tape:
        y = x * x
    same(tape.gradient(y, x), 2 * VALUES)
    with raises(RuntimeError, "non-persistent"):
        tape.gradient(y, x)


def test_a_persistent_tape_answers_again(runtime: Runtime, device: str) -> None:
    x = runtime.put(VALUES, device)
    with runtime.on(device):
        with tf.GradientTape(persistent=True) as tape:
            tape.watch(x)
            square = x * x
            cube = square * x
        for result, expected in ((cube, 3 * VALUES**2), (square, 2 * VALUES), (cube, 3 * VALUES**2)):
            same(fetched(runtime, tape.gradient(result, x), device), expected)


def test_a_tape_holds_its_tensors_no_longer_than_it_needs() -> None:
    for persistent in (False, True):
        x = tf.Variable(VALUES)
        with tf.GradientTape(persistent=persistent) as tape:
            between = x * 2
            y = between * between
        held = weakref.ref(between)
        del between
        same(tape.gradient(y, x), 8 * VALUES)
        equal(held() is not None, persistent, "whether the tape still holds a tensor after its gradient")
        del tape
        equal(held(), None, "a tensor of a deleted tape")


def test_nested_tapes_give_second_derivatives(runtime: Runtime, device: str) -> None:
    def second(x: Any) -> Any:
        return runtime.gradients(lambda y: runtime.gradients(lambda z: z * z * z, [y])[0], [x])[0]

    same(computed(runtime, device, second, VALUES), 6 * VALUES)


def test_a_traced_function_against_differences(runtime: Runtime, device: str) -> None:
    @tf.function(autograph=False)  # type: ignore[untyped-decorator]
    def loss(logits: Any, weights: Any) -> Any:
        return tf.reduce_sum(tf.nn.log_softmax(logits) * weights)

    check_gradients(runtime, device, loss, (2, 3), (3,))


def test_the_checker_notices_a_wrong_custom_gradient(runtime: Runtime) -> None:
    def square_with_slope(factor: int) -> Any:
        square = tf.custom_gradient(lambda x: (x * x, lambda upstream: upstream * factor * x))
        return lambda x: tf.reduce_sum(square(x))

    check_gradients(runtime, "cpu", square_with_slope(2), (3,))
    with raises(AssertionError, "wrong value"):
        check_gradients(runtime, "cpu", square_with_slope(3), (3,))


def test_what_is_not_connected_has_no_gradient() -> None:
    used, stopped, unwatched = tf.Variable(VALUES), tf.Variable(VALUES), tf.constant(VALUES)
    with tf.GradientTape(persistent=True) as tape:
        y = used + tf.stop_gradient(stopped) + unwatched
    equal(tape.gradient(y, [stopped, unwatched]), [None, None])
    same(tape.gradient(y, stopped, unconnected_gradients="zero"), np.zeros_like(VALUES))
    with raises(ValueError):
        tape.watch("not a tensor")


def test_check_numerics_in_both_directions(runtime: Runtime, device: str) -> None:
    def checked(x: Any) -> Any:
        return tf.debugging.check_numerics(x, "in the suite")

    same(computed(runtime, device, checked, VALUES), VALUES)
    for value, name in ((np.nan, "NaN"), (np.inf, "Inf")):
        with raises(tf.errors.InvalidArgumentError, f"in the suite.*{name}"):
            computed(runtime, device, checked, np.array([1, value], np.float32))
    with runtime.on(device), raises(tf.errors.InvalidArgumentError, "gradient.*Inf"):
        runtime.gradients(lambda x: tf.sqrt(checked(x)), [runtime.put(np.zeros(1, np.float32), device)])


def test_checking_every_op_can_be_switched_on_and_off() -> None:
    zero = tf.constant(0.0)
    tf.debugging.enable_check_numerics()
    with raises(tf.errors.InvalidArgumentError, 'op "Log"'):
        tf.math.log(zero)
    tf.debugging.disable_check_numerics()
    same(tf.math.log(zero), -np.inf)
