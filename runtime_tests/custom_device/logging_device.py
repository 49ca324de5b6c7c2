"""A custom device that wraps another device's handles, and writes down all that it is asked to do."""

from __future__ import annotations

import ctypes
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_int64, c_void_p
from itertools import count
from typing import Any

from runtime_tests.support.c_api import StatusError, c
from runtime_tests.support.eager import Context, device_name, execute

NAME = device_name("custom")
_VERSION = 4  # TFE_CUSTOM_DEVICE_VERSION

_CopyIn = CFUNCTYPE(c_void_p, c_void_p, c_void_p, c_void_p, c_void_p)
_CopyOut = CFUNCTYPE(c_void_p, c_void_p, c_void_p, c_char_p, c_void_p, c_void_p)
_Execute = CFUNCTYPE(None, c_void_p, POINTER(c_int), POINTER(c_void_p), c_void_p, c_void_p)
_Rank = CFUNCTYPE(c_int, c_void_p, c_void_p)
_Size = CFUNCTYPE(c_int64, c_void_p, c_int, c_void_p)
_Delete = CFUNCTYPE(None, c_void_p)
_devices: list[LoggingDevice] = []  # the runtime may call one after its test has ended


class _Device(ctypes.Structure):
    _fields_ = (
        ("version", c_int),
        ("copy_in", _CopyIn),
        ("copy_out", _CopyOut),
        ("execute", _Execute),
        ("delete", _Delete),
        ("optional", c_void_p * 2),
    )


class _HandleMethods(ctypes.Structure):
    _fields_ = (
        ("version", c_int),
        ("rank", _Rank),
        ("size", _Size),
        ("delete", _Delete),
        ("summarise", c_void_p),
    )


class LoggingDevice:
    def __init__(self, context: Context, name: str = NAME) -> None:
        self.log: list[str] = []
        self.wrapped: dict[int, int] = {}  # the real handle behind each of ours that is alive
        self._context, self._name, self._keys = context, name, count(1)
        self._methods = _HandleMethods(
            _VERSION,
            _Rank(lambda key, _: c.TFE_TensorHandleNumDims(self.wrapped[key])),
            _Size(lambda key, axis, _: c.TFE_TensorHandleDim(self.wrapped[key], axis)),
            _Delete(self._on_delete_handle),
        )
        self._device = _Device(
            _VERSION,
            _CopyIn(self._on_copy_in),
            _CopyOut(self._on_copy_out),
            _Execute(self._on_execute),
            _Delete(lambda _: self.log.append("deleted")),
        )
        _devices.append(self)
        c.TFE_RegisterCustomDevice(context.pointer, self._device, name, None)

    def _wrap(self, handle: int) -> Any:
        key = next(self._keys)
        self.wrapped[key] = handle
        dtype = c.TFE_TensorHandleDataType(handle)
        return c.TFE_NewCustomDeviceTensorHandle(self._context.pointer, self._name, dtype, key, self._methods)

    def _unwrap(self, handle: int) -> int:
        is_ours = c.TFE_TensorHandleDeviceName(handle).decode() == self._name
        return self.wrapped[c.TFE_TensorHandleDevicePointer(handle)] if is_ours else handle

    def _on_delete_handle(self, key: int) -> None:
        if key in self.wrapped:
            c.TFE_DeleteTensorHandle(self.wrapped.pop(key))
        else:
            self.log.append("a handle was deleted twice")

    def _on_copy_in(self, context: int, handle: int, _status: int, _info: int) -> Any:
        self.log.append("arrived")
        return self._wrap(c.TFE_TensorHandleCopyToDevice(handle, context, self._context.device))

    def _on_copy_out(self, context: int, handle: int, target: bytes, _status: int, _info: int) -> Any:
        self.log.append("left")
        return c.TFE_TensorHandleCopyToDevice(self._unwrap(handle), context, target)

    def _on_execute(self, theirs: int, number: Any, outputs: Any, status: int, _info: int) -> None:
        name = c.TFE_OpGetName(theirs).decode()
        self.log.append(name)
        op = self._context.op(name)
        try:
            c.TFE_OpAddAttrs(op, c.TFE_OpGetAttrs(theirs))
            for position in range(c.TFE_OpGetFlatInputCount(theirs)):
                c.TFE_OpAddInput(op, self._unwrap(c.TFE_OpGetFlatInput(theirs, position)))
            results = execute(op, number[0])
        except StatusError as error:
            c.TF_SetStatus(status, error.code, error.message)
        else:
            number[0] = len(results)
            for position, result in enumerate(results):
                outputs[position] = self._wrap(result)
        finally:
            c.TFE_DeleteOp(op)
