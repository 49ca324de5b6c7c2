from __future__ import annotations

from ctypes import byref, c_bool, c_int, c_void_p, create_string_buffer

import numpy as np
import tensorflow as tf

from runtime_tests.support.c_api import FLOAT, c, fails, int64s, new_tensor, take_tensor, written_by
from runtime_tests.support.checks import equal, same, sample
from runtime_tests.support.eager import Context, execute, value_of
from runtime_tests.support.graphs import Graph

FILTER = sample(2, 2, 1, 1)
_ATTR_INT, _ATTR_BOOL = 1, 3


def _convolution() -> Graph:
    graph = Graph()
    image = graph.describe("Placeholder", "image")
    c.TF_SetAttrType(image, "dtype", FLOAT)
    c.TF_SetAttrShape(image, "shape", int64s([-1, 4, 4, 1]), 4)
    c.TF_FinishOperation(image)
    weights, tensor = graph.describe("Const", "filter"), new_tensor(FILTER)
    c.TF_SetAttrType(weights, "dtype", FLOAT)
    c.TF_SetAttrTensor(weights, "value", tensor)
    c.TF_DeleteTensor(tensor)
    c.TF_FinishOperation(weights)
    convolution = graph.describe("Conv2D", "convolution", "image", "filter")
    c.TF_SetAttrIntList(convolution, "strides", int64s([1, 2, 2, 1]), 4)
    c.TF_SetAttrString(convolution, "padding", b"VALID", 5)
    c.TF_SetAttrBool(convolution, "use_cudnn_on_gpu", False)
    c.TF_FinishOperation(convolution)
    return graph


def _check_attributes(graph: Graph) -> None:
    image, convolution = graph.find("image"), graph.find("convolution")
    shape, strides, padding = int64s([0] * 4), int64s([0] * 4), create_string_buffer(8)
    dtype, flag, tensor = c_int(), c_bool(True), c_void_p()
    c.TF_OperationGetAttrShape(image, "shape", shape, 4)
    c.TF_OperationGetAttrType(convolution, "T", byref(dtype))
    c.TF_OperationGetAttrIntList(convolution, "strides", strides, 4)
    c.TF_OperationGetAttrString(convolution, "padding", padding, 8)
    c.TF_OperationGetAttrBool(convolution, "use_cudnn_on_gpu", byref(flag))
    c.TF_OperationGetAttrTensor(graph.find("filter"), "value", byref(tensor))
    read = (list(shape), dtype.value, list(strides), padding.value, flag.value)
    equal(read, ([-1, 4, 4, 1], FLOAT, [1, 2, 2, 1], b"VALID", False), "what was read")
    same(take_tensor(tensor.value or 0), FILTER, "the constant")


def test_attributes_are_read_as_they_were_set() -> None:
    _check_attributes(_convolution())


def test_attributes_survive_saving_and_restoring() -> None:
    original, restored, image = _convolution(), Graph(), sample(1, 4, 4, 1)
    restored.load(original.saved())
    c.TF_DeleteGraph(original.pointer)
    _check_attributes(restored)
    expected = np.einsum("aibj,ij->ab", image.reshape(2, 2, 2, 2), FILTER.reshape(2, 2))
    same(restored.run({"image": image}, "convolution"), expected.reshape(1, 2, 2, 1))


def test_missing_and_mistyped_attributes_are_errors() -> None:
    graph = _convolution()
    with fails("NOT_FOUND|INVALID_ARGUMENT", "colour"):
        c.TF_OperationGetAttrBool(graph.find("convolution"), "colour", byref(c_bool()))
    with fails("INVALID_ARGUMENT", "'bool' expected"):
        c.TF_OperationGetAttrBool(graph.find("convolution"), "padding", byref(c_bool()))
    with fails("INVALID_ARGUMENT", "dtype"):
        c.TF_FinishOperation(graph.describe("Placeholder", "untyped"))
    equal(graph.find("untyped"), None, "the refused operation")


def test_an_eager_ops_attributes_can_be_serialised_and_restored() -> None:
    context, image = Context(), sample(1, 4, 4, 1)
    settings = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": b"VALID"}
    first = context.op("MaxPool", context.put(image), **settings)  # type: ignore[arg-type]
    saved = tf.compat.v1.NameAttrList.FromString(written_by(c.TFE_OpAttrsSerialize, c.TFE_OpGetAttrs(first)))
    equal((saved.name, saved.attr["padding"].s, saved.attr["T"].type), ("MaxPool", b"VALID", FLOAT))
    restored, copied = (context.op("MaxPool", context.put(image)) for _ in range(2))
    for name, value in saved.attr.items():
        c.TFE_OpSetAttrValueProto(restored, name, value.SerializeToString(), value.ByteSize())
    c.TFE_OpAddAttrs(copied, c.TFE_OpGetAttrs(first))
    c.TFE_DeleteOp(first)
    for op in (restored, copied):
        same(value_of(execute(op)[0]), image.reshape(1, 2, 2, 2, 2, 1).max(axis=(2, 4)))


def test_an_eager_op_knows_its_attributes_types() -> None:
    context, is_list = Context(), c_bool()
    for op, name, expected in (
        ("MatMul", "transpose_a", (_ATTR_BOOL, False)),
        ("MaxPool", "ksize", (_ATTR_INT, True)),
    ):
        equal((c.TFE_OpGetAttrType(context.op(op), name, byref(is_list)), is_list.value), expected, name)
    with fails("INVALID_ARGUMENT", "colour"):
        c.TFE_OpGetAttrType(context.op("MatMul"), "colour", byref(is_list))
    with fails("INVALID_ARGUMENT", "Unparseable"):
        c.TFE_OpSetAttrValueProto(context.op("MatMul"), "T", b"\xff\xff", 2)
