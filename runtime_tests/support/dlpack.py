"""DLPack's structures, so that a test can be the library on the other side."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p, py_object
from typing import Any, Sequence

import numpy as np

DEVICE_TYPES = {"cpu": 1, "gpu": 2}
TYPE_CODES = {"i": 0, "u": 1, "f": 2, "c": 5}
_NAME = b"dltensor"
_ALIGNMENT = 64

Deleter = ctypes.CFUNCTYPE(None, c_void_p)
_new_capsule = ctypes.PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))
_open_capsule = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
_loans: list[Loan] = []  # a borrower may call the deleter after the test has ended


class ManagedTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("type_code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
        ("manager", c_void_p),
        ("deleter", Deleter),
    )

    def is_row_major(self) -> bool:
        """No strides means so, and the stride of a dimension of one may be anything."""
        shape = self.shape[: self.ndim]
        return not self.strides or all(
            size == 1 or self.strides[axis] == np.prod(shape[axis + 1 :]) for axis, size in enumerate(shape)
        )


def inside(capsule: object) -> ManagedTensor:
    """Valid for as long as the capsule is."""
    return ManagedTensor.from_address(_open_capsule(capsule, _NAME))


def aligned(array: Any, offset: int = 0) -> Any:
    """A copy that starts `offset` bytes after a 64-byte boundary."""
    memory = np.zeros(array.nbytes + _ALIGNMENT + offset, np.uint8)
    start = -memory.ctypes.data % _ALIGNMENT + offset
    copy = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


class Loan:
    """Our own memory, offered to the runtime."""

    def __init__(self, array: Any, strides: Sequence[int] | None = None) -> None:
        self.array, self.deletions = aligned(array), 0
        self.managed = ManagedTensor(
            data=self.array.ctypes.data,
            device_type=DEVICE_TYPES["cpu"],
            ndim=array.ndim,
            type_code=TYPE_CODES[array.dtype.kind],
            bits=8 * array.itemsize,
            lanes=1,
            shape=(c_int64 * array.ndim)(*array.shape),
            strides=(c_int64 * array.ndim)(*strides) if strides else None,
            deleter=Deleter(self._on_delete),
        )
        self.address = ctypes.addressof(self.managed)
        _loans.append(self)

    def capsule(self) -> object:
        return _new_capsule(self.address, _NAME, None)

    def _on_delete(self, _: int) -> None:
        self.deletions += 1
