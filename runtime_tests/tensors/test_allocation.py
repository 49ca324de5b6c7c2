import ctypes

import numpy as np
import tensorflow as tf

from runtime_tests.support.c_api import FLOAT, c, fails, int64s, new_tensor, read_tensor, shape_of, type_of
from runtime_tests.support.checks import equal, same, sample
from runtime_tests.support.eager import Context, value_of

DTYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64 complex64 complex128"
_STRING_BYTES = 24  # sizeof(TF_TString)


def test_every_dtype_keeps_its_size_and_values() -> None:
    context = Context()
    for dtype in [*map(np.dtype, DTYPES.split()), tf.bfloat16.as_numpy_dtype]:
        array = np.arange(6).reshape(2, 3).astype(dtype)
        equal(c.TF_DataTypeSize(type_of(array)), array.itemsize, f"the size of a {dtype}")
        same(value_of(context.run("Identity", context.put(array))), array, f"a tensor of {dtype}")


def test_scalars_and_empty_shapes() -> None:
    context = Context()
    for shape in ((), (0,), (1,), (3, 0, 2), (1,) * 8):
        array = sample(*shape)
        tensor = new_tensor(array)
        equal(shape_of(tensor), shape, "the shape")
        equal(c.TF_TensorElementCount(tensor), array.size, f"the number of elements in {shape}")
        equal(c.TF_TensorByteSize(tensor), array.nbytes, f"the number of bytes in {shape}")
        same(value_of(context.run("Neg", c.TFE_NewTensorHandle(tensor))), np.asarray(-array))


def test_a_host_tensor_is_aligned_and_feeds_ops(device: str) -> None:
    context, array = Context(device), sample(3, 5)
    tensor = c.TFE_AllocateHostTensor(context.pointer, FLOAT, int64s(array.shape), 2)
    equal(c.TF_TensorByteSize(tensor), array.nbytes, "the number of bytes")
    equal(c.TF_TensorIsAligned(tensor), True, "whether it is aligned")
    ctypes.memmove(c.TF_TensorData(tensor), array.tobytes(), array.nbytes)
    handle = c.TFE_NewTensorHandle(tensor)
    c.TF_DeleteTensor(tensor)
    same(context.get(context.run("Neg", handle)), -array)


def test_short_long_and_binary_strings() -> None:
    texts = [b"", b"short", b"a\0b\xff", b"long enough to live on the heap " * 9]
    tensor = c.TF_AllocateTensor(tf.string.as_datatype_enum, int64s([4]), 1, 4 * _STRING_BYTES)
    for position, text in enumerate(texts):
        slot = c.TF_TensorData(tensor) + position * _STRING_BYTES
        c.TF_StringInit(slot)
        c.TF_StringCopy(slot, text, len(text))
    handle = c.TFE_NewTensorHandle(tensor)
    doubled = c.TFE_TensorHandleResolve(Context().run("Add", handle, handle))
    for position, text in enumerate(texts):
        slot = c.TF_TensorData(doubled) + position * _STRING_BYTES
        equal(ctypes.string_at(c.TF_StringGetDataPointer(slot), c.TF_StringGetSize(slot)), text * 2)


def test_a_bitcast_shares_bytes_and_checks_their_number() -> None:
    array, int32 = sample(2, 3), tf.int32.as_datatype_enum
    source, target = new_tensor(array), new_tensor(np.zeros(0, np.int32))
    with fails("INVALID_ARGUMENT"):
        c.TF_TensorBitcastFrom(source, int32, target, int64s([7]), 1)
    c.TF_TensorBitcastFrom(source, int32, target, int64s([6]), 1)
    equal(c.TF_TensorData(target), c.TF_TensorData(source), "the address of the data")
    c.TF_DeleteTensor(source)
    same(read_tensor(target), array.ravel().view(np.int32))


def test_a_null_handle_is_an_error() -> None:
    for function in (c.TFE_TensorHandleResolve, c.TFE_TensorHandleNumDims, c.TFE_TensorHandleDeviceName):
        with fails("INVALID_ARGUMENT", "Invalid handle"):
            function(None)
    with fails("INVALID_ARGUMENT", "Invalid handle"):
        c.TFE_TensorHandleDim(None, 0)
    c.TFE_DeleteTensorHandle(None)
    c.TF_DeleteTensor(None)
