"""The wheel's C API through ctypes. `c.TF_Name(...)` raises `StatusError` unless its status is OK."""

from __future__ import annotations

import ctypes
from contextlib import contextmanager
from ctypes import c_bool, c_char_p, c_float, c_int, c_int64, c_size_t, c_void_p
from functools import lru_cache
from pathlib import Path
from typing import Any, Callable, Iterator, Sequence
from unittest import SkipTest

import numpy as np
import tensorflow as tf

from runtime_tests.support.checks import raises
from runtime_tests.support.prototypes import MANGLED, PROTOTYPES, STATUS_NAMES

ROOT = Path(tf.__file__).parent
CODES = """OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND ALREADY_EXISTS PERMISSION_DENIED
RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE UNIMPLEMENTED INTERNAL UNAVAILABLE DATA_LOSS
UNAUTHENTICATED""".split()  # noqa: SIM905
FLOAT = tf.float32.as_datatype_enum


class StatusError(Exception):
    def __init__(self, function: str, code: int, message: str) -> None:
        super().__init__(f"{function} gave {CODES[code]}: {message}")
        self.code, self.message = code, message


class _ByValue:
    @classmethod
    def from_param(cls, structure: ctypes.Structure) -> ctypes.Structure:
        return structure


_TYPES: dict[str, Any] = {
    "p": c_void_p,
    "S": c_void_p,
    "t": c_char_p,
    "x": _ByValue,
    "v": None,
    "i": c_int,
    "l": c_int64,
    "z": c_size_t,
    "b": c_bool,
    "f": c_float,
}


@lru_cache(maxsize=None)
def _library() -> ctypes.CDLL:
    """Up to 2.11 the C API lives in the Python extension."""
    paths = (ROOT / "libtensorflow_cc.so.2", ROOT / "python" / "_pywrap_tensorflow_internal.so")
    return ctypes.CDLL(str(next(path for path in paths if path.exists())))


def symbol(name: str) -> Any:
    for status in STATUS_NAMES:
        function = getattr(_library(), MANGLED.get(name, name).format(status=status), None)
        if function:
            return function
    raise SkipTest(f"this build does not export {name}")


class _Api:
    def __getattr__(self, name: str) -> Callable[..., Any]:
        result, parameters = PROTOTYPES[name].split(":")
        function = symbol(name)
        function.restype, function.argtypes = _TYPES[result], [_TYPES[letter] for letter in parameters]

        def call(*given: Any) -> Any:
            arguments = [value.encode() if isinstance(value, str) else value for value in given]
            if "S" not in parameters:
                return function(*arguments)
            status = c.TF_NewStatus()
            try:
                arguments.insert(parameters.index("S"), status)
                value = function(*arguments)
                if c.TF_GetCode(status):
                    raise StatusError(
                        name, c.TF_GetCode(status), c.TF_Message(status).decode(errors="replace")
                    )
                return value
            finally:
                c.TF_DeleteStatus(status)

        setattr(self, name, call)
        return call


c = _Api()


@contextmanager
def fails(code: str, pattern: str = "") -> Iterator[None]:
    """The block must end in this status. Both arguments are regular expressions."""
    with raises(StatusError, f"(?s)gave (?:{code}): .*(?:{pattern})"):
        yield


def int64s(values: Sequence[int]) -> Any:
    return (c_int64 * len(values))(*values)


def pointers(values: Sequence[int | None]) -> Any:
    return (c_void_p * len(values))(*values)


def type_of(array: Any) -> int:
    return int(tf.as_dtype(array.dtype).as_datatype_enum)


def new_tensor(array: Any) -> int:
    tensor: int = c.TF_AllocateTensor(type_of(array), int64s(array.shape), array.ndim, array.nbytes)
    ctypes.memmove(c.TF_TensorData(tensor), array.tobytes(), array.nbytes)
    return tensor


def shape_of(tensor: int) -> tuple[int, ...]:
    return tuple(c.TF_Dim(tensor, axis) for axis in range(c.TF_NumDims(tensor)))


def read_tensor(tensor: int) -> Any:
    data = ctypes.string_at(c.TF_TensorData(tensor), c.TF_TensorByteSize(tensor))
    return np.frombuffer(data, tf.as_dtype(c.TF_TensorType(tensor)).as_numpy_dtype).reshape(shape_of(tensor))


def take_tensor(tensor: int) -> Any:
    """Reads it and deletes it."""
    array = read_tensor(tensor)
    c.TF_DeleteTensor(tensor)
    return array


class _Buffer(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("length", c_size_t))


@contextmanager
def buffer_of(data: bytes) -> Iterator[int]:
    buffer = c.TF_NewBufferFromString(data, len(data))
    try:
        yield buffer
    finally:
        c.TF_DeleteBuffer(buffer)


def written_by(function: Callable[..., None], source: int) -> bytes:
    """What `function(source, buffer)` puts in the buffer."""
    buffer = c.TF_NewBuffer()
    function(source, buffer)
    fields = _Buffer.from_address(buffer)
    data = ctypes.string_at(fields.data, fields.length)
    c.TF_DeleteBuffer(buffer)
    return data


class Deallocator:
    """Records each call as (data, length, argument)."""

    _all: list[Deallocator] = []  # noqa: RUF012 - the runtime may call one after its test has ended

    def __init__(self) -> None:
        self.calls: list[tuple[int, int, int | None]] = []
        self.function = ctypes.CFUNCTYPE(None, c_void_p, c_size_t, c_void_p)(
            lambda *call: self.calls.append(call)
        )
        self._all.append(self)
