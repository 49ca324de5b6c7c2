"""An eager context of the C API, with ops in one call."""

from __future__ import annotations

from ctypes import byref, c_int
from typing import Any

import numpy as np
import tensorflow as tf

from runtime_tests.support.c_api import c, int64s, new_tensor, pointers, take_tensor
from runtime_tests.support.checks import equal

_COPY_SILENTLY, _COPY_NEVER = 2, 0
_WITHOUT_OUTPUT = ("Assign", "Destroy")  # a remote op must be given the exact number


def device_name(device: str, index: int = 0) -> str:
    return f"/job:localhost/replica:0/task:0/device:{device.upper()}:{index}"


def host_handle(array: Any) -> int:
    tensor = new_tensor(np.asarray(array))
    handle: int = c.TFE_NewTensorHandle(tensor)
    c.TF_DeleteTensor(tensor)
    return handle


def value_of(handle: int) -> Any:
    return take_tensor(c.TFE_TensorHandleResolve(handle))


def memory_of(handle: int) -> str:
    return str(c.TFE_TensorHandleBackingDeviceName(handle).decode())


def execute(op: int, outputs: int = 1) -> list[int]:
    handles, count = pointers([None] * outputs), c_int(outputs)
    c.TFE_Execute(op, handles, byref(count))
    return list(handles[: count.value])


def set_attribute(op: int, name: str, value: Any) -> None:
    """A tuple is a shape, and a list holds integers."""
    if isinstance(value, tf.DType):
        c.TFE_OpSetAttrType(op, name, value.as_datatype_enum)
    elif isinstance(value, tuple):
        c.TFE_OpSetAttrShape(op, name, int64s(value), len(value))
    elif isinstance(value, list):
        c.TFE_OpSetAttrIntList(op, name, int64s(value), len(value))
    elif isinstance(value, bytes):
        c.TFE_OpSetAttrString(op, name, value, len(value))
    else:
        setters = {bool: c.TFE_OpSetAttrBool, int: c.TFE_OpSetAttrInt, float: c.TFE_OpSetAttrFloat}
        setters[type(value)](op, name, value)


class Context:
    """It has two CPU devices, and never moves an op to another device than the one named."""

    def __init__(self, device: str = "cpu", *, is_async: bool = False, copies_inputs: bool = True) -> None:
        config = tf.compat.v1.ConfigProto(device_count={"CPU": 2}).SerializeToString()
        options = c.TFE_NewContextOptions()
        c.TFE_ContextOptionsSetConfig(options, config, len(config))
        c.TFE_ContextOptionsSetAsync(options, is_async)
        c.TFE_ContextOptionsSetDevicePlacementPolicy(
            options, _COPY_SILENTLY if copies_inputs else _COPY_NEVER
        )
        self.pointer, self.device = c.TFE_NewContext(options), device_name(device)
        c.TFE_DeleteContextOptions(options)

    def put(self, array: Any, device: str | None = None) -> int:
        on_host = host_handle(array)
        handle: int = c.TFE_TensorHandleCopyToDevice(on_host, self.pointer, device or self.device)
        c.TFE_DeleteTensorHandle(on_host)
        return handle

    def get(self, handle: int) -> Any:
        """Its values, once it is seen to lie on this context's device."""
        value = value_of(handle)
        equal(memory_of(handle), self.device, "the result's device")
        return value

    def op(self, name: str, *inputs: int, on: str | None = None, **attributes: Any) -> int:
        op: int = c.TFE_NewOp(self.pointer, name)
        c.TFE_OpSetDevice(op, self.device if on is None else on)
        for handle in inputs:
            c.TFE_OpAddInput(op, handle)
        for attribute, value in attributes.items():
            set_attribute(op, attribute, value)
        return op

    def run(self, name: str, *inputs: int, on: str | None = None, **attributes: Any) -> int:
        """Returns the op's one output, or 0 if it has none."""
        op = self.op(name, *inputs, on=on, **attributes)
        try:
            return next(iter(execute(op, 0 if name.startswith(_WITHOUT_OUTPUT) else 1)), 0)
        finally:
            c.TFE_DeleteOp(op)

    def variable(self, array: Any, name: bytes = b"weights", on: str | None = None) -> int:
        dtype = tf.as_dtype(array.dtype)
        handle = self.run("VarHandleOp", on=on, dtype=dtype, shape=array.shape, shared_name=name)
        value = host_handle(array)
        self.run("AssignVariableOp", handle, value, on=on)
        c.TFE_DeleteTensorHandle(value)
        return handle

    def read(self, variable: int, on: str | None = None) -> int:
        return self.run("ReadVariableOp", variable, on=on, dtype=tf.float32)
