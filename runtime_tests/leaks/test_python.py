import tensorflow as tf

from runtime_tests.support.checks import sample
from runtime_tests.support.heap import stays_flat

SQUARE = sample(4, 4)


def test_variables() -> None:
    stays_flat(lambda: tf.Variable(SQUARE).assign_add(SQUARE), iterations=60)


def test_calls_of_a_traced_function() -> None:
    function, matrix = tf.function(lambda x: x @ x, autograph=False), tf.constant(SQUARE)
    stays_flat(lambda: function(matrix).numpy())


def test_tapes_that_are_never_asked() -> None:
    variable = tf.Variable(SQUARE)

    def step() -> None:
        with tf.GradientTape(persistent=True):
            tf.square(variable)

    stays_flat(step)
