from __future__ import annotations

from typing import Any

from runtime_tests.support.c_api import FLOAT, Deallocator, c, int64s, read_tensor
from runtime_tests.support.checks import equal, eventually, same, sample
from runtime_tests.support.dlpack import aligned
from runtime_tests.support.eager import Context, value_of

VALUES = sample(4, 4)
ARGUMENT = 0x5EED
CALLS = "the deallocator's calls"


def _lend(array: Any, deallocator: Deallocator, length: int = VALUES.nbytes) -> Any:
    shape = int64s(array.shape)
    return c.TF_NewTensor(FLOAT, shape, array.ndim, array.ctypes.data, length, deallocator.function, ARGUMENT)


def test_aligned_memory_is_used_in_place_and_freed_once() -> None:
    array, deallocator = aligned(VALUES), Deallocator()
    tensor = _lend(array, deallocator)
    equal(c.TF_TensorData(tensor), array.ctypes.data, "the address of the data")
    equal(deallocator.calls, [], CALLS)
    c.TF_DeleteTensor(tensor)
    equal(deallocator.calls, [(array.ctypes.data, array.nbytes, ARGUMENT)], CALLS)


def test_unaligned_memory_is_copied_and_freed_at_once() -> None:
    array, deallocator = aligned(VALUES, offset=4), Deallocator()
    tensor = _lend(array, deallocator)
    once = [(array.ctypes.data, array.nbytes, ARGUMENT)]
    equal(deallocator.calls, once, CALLS)
    array[...] = 0
    same(read_tensor(tensor), VALUES)
    c.TF_DeleteTensor(tensor)
    equal(deallocator.calls, once, CALLS)


def test_too_short_a_buffer_is_refused_and_freed_once() -> None:
    array, deallocator = aligned(VALUES), Deallocator()
    equal(_lend(array, deallocator, length=VALUES.nbytes - 4), None, "the tensor")
    equal(len(deallocator.calls), 1, CALLS)


def test_the_last_handle_frees_the_memory() -> None:
    array, deallocator = aligned(VALUES), Deallocator()
    tensor = _lend(array, deallocator)
    handle = c.TFE_NewTensorHandle(tensor)
    sharer = c.TFE_TensorHandleCopySharingTensor(handle)
    c.TF_DeleteTensor(tensor)
    c.TFE_DeleteTensorHandle(handle)
    same(value_of(sharer), VALUES)
    equal(deallocator.calls, [], CALLS)
    c.TFE_DeleteTensorHandle(sharer)
    equal(len(deallocator.calls), 1, CALLS)


def test_an_op_never_writes_into_lent_memory() -> None:
    """A kernel may reuse an input that nobody else holds, but only one that the runtime owns."""
    context, array, deallocator = Context(is_async=True), aligned(VALUES), Deallocator()
    tensor = _lend(array, deallocator)
    equal(c.TF_TensorMaybeMove(tensor), None, "the moved tensor")
    handle = c.TFE_NewTensorHandle(tensor)
    c.TF_DeleteTensor(tensor)
    negated = context.run("Neg", handle)
    c.TFE_DeleteTensorHandle(handle)
    same(value_of(negated), -VALUES)
    same(array, VALUES, "the lent memory")
    eventually(lambda: len(deallocator.calls), 1, CALLS)
