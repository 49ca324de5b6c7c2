import ctypes

import numpy as np
import tensorflow as tf

from runtime_tests.support.c_api import FLOAT, Deallocator, StatusError, c, fails, int64s
from runtime_tests.support.checks import equal, eventually, raises, same, sample
from runtime_tests.support.dlpack import DEVICE_TYPES, Loan, ManagedTensor, aligned
from runtime_tests.support.eager import Context, value_of

VALUES = sample(2, 3, 4)
CALLS = "the number of deleter calls"


def test_a_round_trip_keeps_shape_strides_and_memory(device: str) -> None:
    context = Context(device)
    for shape in ((), (5,), (1, 1), (2, 3, 4), (3, 1, 2)):
        handle = context.put(sample(*shape))
        address = c.TFE_HandleToDLPack(handle)
        managed = ManagedTensor.from_address(address)
        equal(tuple(managed.shape[: managed.ndim]), shape, "the shape")
        equal(managed.device_type, DEVICE_TYPES[device], "the device type")
        equal(managed.data, c.TFE_TensorHandleDevicePointer(handle), "the address of the data")
        assert managed.is_row_major(), f"the strides of {shape} are {managed.strides[: managed.ndim]}"
        c.TFE_DeleteTensorHandle(handle)
        same(context.get(c.TFE_HandleFromDLPack(address, context.pointer)), sample(*shape))


def test_an_export_holds_the_memory_until_its_deleter_runs() -> None:
    context, array, deallocator = Context(), aligned(VALUES), Deallocator()
    handle = c.TFE_NewTensorHandleFromDeviceMemory(
        *(context.pointer, context.device, FLOAT, int64s(array.shape), array.ndim),
        *(array.ctypes.data, array.nbytes, deallocator.function, None),
    )
    address = c.TFE_HandleToDLPack(handle)
    c.TFE_DeleteTensorHandle(handle)
    managed = ManagedTensor.from_address(address)
    equal(ctypes.string_at(managed.data, array.nbytes), VALUES.tobytes(), "the data")
    equal(len(deallocator.calls), 0, CALLS)
    managed.deleter(address)
    equal(len(deallocator.calls), 1, CALLS)


def test_an_import_calls_the_lenders_deleter_once() -> None:
    context = Context()
    for strides in (None, (12, 4, 1)):
        loan = Loan(VALUES, strides)
        handle = c.TFE_HandleFromDLPack(loan.address, context.pointer)
        same(value_of(context.run("Neg", handle)), -VALUES)
        equal(loan.deletions, 0, CALLS)
        c.TFE_DeleteTensorHandle(handle)
        eventually(lambda loan=loan: loan.deletions, 1, CALLS)  # type: ignore[misc]


def test_what_cannot_be_imported_is_refused_and_stays_the_lenders() -> None:
    context = Context()
    transposed, odd_width, unknown_device = Loan(VALUES, (1, 2, 6)), Loan(VALUES), Loan(VALUES)
    odd_width.managed.bits = 24
    unknown_device.managed.device_type = 99
    for loan, complaint in ((transposed, "strides"), (odd_width, "bits"), (unknown_device, "device")):
        with fails("INVALID_ARGUMENT", f"(?i:{complaint})"):
            c.TFE_HandleFromDLPack(loan.address, context.pointer)
        equal(loan.deletions, 0, CALLS)


def test_a_byte_offset_is_honoured_or_refused() -> None:
    loan = Loan(np.arange(32, dtype=np.float32))
    loan.managed.shape[0], loan.managed.byte_offset = 16, 64
    try:
        handle = c.TFE_HandleFromDLPack(loan.address, Context().pointer)
    except StatusError:
        equal(loan.deletions, 0, CALLS)
    else:
        same(value_of(handle), loan.array[16:])


def test_exporting_a_null_handle_is_an_error() -> None:
    with fails("INVALID_ARGUMENT", "Invalid handle"):
        c.TFE_HandleToDLPack(None)


def test_strings_cannot_be_exported() -> None:
    with raises(tf.errors.InvalidArgumentError, "not supported by dlpack"):
        tf.experimental.dlpack.to_dlpack(tf.constant(["text"]))
