from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf

from runtime_tests.support.c_api import buffer_of, c, fails, new_tensor, take_tensor
from runtime_tests.support.checks import raises, same, sample


def _parsed(serialised: bytes) -> Any:
    tensor = new_tensor(sample(1))
    with buffer_of(serialised) as buffer:
        c.TF_TensorFromProto(buffer, tensor)
    return take_tensor(tensor)


def test_dtype_shape_and_values_come_from_the_proto() -> None:
    for array in (sample(), sample(2, 3), np.arange(5), sample(3, dtype=np.complex128)):
        same(_parsed(tf.make_tensor_proto(array).SerializeToString()), array)


def test_an_empty_tensor_can_be_read() -> None:
    same(_parsed(tf.make_tensor_proto(sample(0, 2)).SerializeToString()), sample(0, 2))


def test_the_last_value_fills_the_shape() -> None:
    proto = tf.make_tensor_proto(sample(4))
    proto.tensor_content = b""
    proto.float_val.extend([1, 2])
    same(_parsed(proto.SerializeToString()), np.array([1, 2, 2, 2], np.float32))


def test_damaged_protos_are_refused() -> None:
    short, negative, untyped = (tf.make_tensor_proto(sample(2, 3)) for _ in range(3))
    short.tensor_content = short.tensor_content[:-4]
    negative.tensor_shape.dim[0].size = -5
    untyped.dtype = 0
    for serialised in (b"\xff\xff\xff", *(proto.SerializeToString() for proto in (short, negative, untyped))):
        with fails("INVALID_ARGUMENT"):
            _parsed(serialised)
        with raises(tf.errors.InvalidArgumentError):
            tf.io.parse_tensor(serialised, tf.float32)


def test_parsing_in_python_checks_the_dtype() -> None:
    serialised = tf.io.serialize_tensor(sample(2, 3))
    same(tf.io.parse_tensor(serialised, tf.float32), sample(2, 3))
    with raises(tf.errors.InvalidArgumentError, "Type mismatch"):
        tf.io.parse_tensor(serialised, tf.int32)
