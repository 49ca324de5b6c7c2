"""Also the control of every sandbox, so it asks for nothing that an old release lacks."""

import numpy as np
import tensorflow as tf

from runtime_tests.support.c_api import c
from runtime_tests.support.checks import same
from runtime_tests.support.eager import execute, host_handle, value_of

SQUARE = np.array([[1, 2], [3, 4]], np.float32)
PRODUCT = np.array([[7, 10], [15, 22]], np.float32)


def test_through_python() -> None:
    matrix = tf.constant(SQUARE)
    same(tf.matmul(matrix, matrix).numpy(), PRODUCT, "the product")


def test_through_the_c_api() -> None:
    op = c.TFE_NewOp(c.TFE_NewContext(c.TFE_NewContextOptions()), "MatMul")
    matrix = host_handle(SQUARE)
    c.TFE_OpAddInput(op, matrix)
    c.TFE_OpAddInput(op, matrix)
    same(value_of(execute(op)[0]), PRODUCT, "the product through the C API")
