from __future__ import annotations

from runtime_tests.support.c_api import FLOAT, Deallocator, c, fails, int64s
from runtime_tests.support.checks import equal, eventually, same, sample
from runtime_tests.support.dlpack import aligned
from runtime_tests.support.eager import Context, device_name, memory_of, value_of

VALUES = sample(4, 4)
ARGUMENT = 0x5EED
CALLS = "the deleter's calls"
SECOND_CPU, MISSING = device_name("cpu", 1), device_name("cpu", 7)


def _wrap(context: Context, address: int, deleter: Deallocator, device: str | None = None) -> int:
    handle: int = c.TFE_NewTensorHandleFromDeviceMemory(
        *(context.pointer, device or context.device, FLOAT, int64s(VALUES.shape), VALUES.ndim),
        *(address, VALUES.nbytes, deleter.function, ARGUMENT),
    )
    return handle


def test_existing_memory_is_used_in_place(device: str) -> None:
    context, deleter = Context(device), Deallocator()
    owner = context.put(VALUES)
    address = c.TFE_TensorHandleDevicePointer(owner)
    equal(c.TFE_TensorHandleDeviceMemorySize(owner), VALUES.nbytes, "the number of bytes")
    alias = _wrap(context, address, deleter)
    equal(c.TFE_TensorHandleDevicePointer(alias), address, "the address of the data")
    same(context.get(context.run("MatMul", alias, owner)), VALUES @ VALUES)


def test_the_deleter_runs_once_after_the_last_user(device: str) -> None:
    context, deleter = Context(device), Deallocator()
    address = c.TFE_TensorHandleDevicePointer(context.put(VALUES))
    alias = _wrap(context, address, deleter)
    view = context.run("Identity", alias)
    c.TFE_DeleteTensorHandle(alias)
    same(context.get(view), VALUES)
    equal(deleter.calls, [], CALLS)
    c.TFE_DeleteTensorHandle(view)
    eventually(lambda: deleter.calls, [(address, VALUES.nbytes, ARGUMENT)], CALLS)


def test_a_handle_sees_its_owners_writes() -> None:
    context, array = Context(), aligned(VALUES)
    alias = _wrap(context, array.ctypes.data, Deallocator(), SECOND_CPU)
    equal(memory_of(alias), SECOND_CPU, "the device")
    array += 1
    same(value_of(context.run("Neg", alias)), -(VALUES + 1))


def test_an_unknown_device_is_refused_and_the_memory_given_back() -> None:
    array, deleter = aligned(VALUES), Deallocator()
    with fails("INVALID_ARGUMENT", "unknown device"):
        _wrap(Context(), array.ctypes.data, deleter, MISSING)
    equal(len(deleter.calls), 1, CALLS)


def test_copies_between_devices(device: str) -> None:
    for is_async in (False, True):
        context = Context(device, is_async=is_async)
        handle = context.put(VALUES)
        for target in (SECOND_CPU, context.device, context.device, device_name("cpu")):
            source, handle = handle, c.TFE_TensorHandleCopyToDevice(handle, context.pointer, target)
            c.TFE_DeleteTensorHandle(source)
            same(value_of(handle), VALUES, f"the copy on {target}")
            equal(memory_of(handle), target, "the copy's device")


def test_a_copy_to_an_unknown_device_leaves_the_source_whole(device: str) -> None:
    context = Context(device)
    handle = context.put(VALUES)
    with fails("INVALID_ARGUMENT", "unknown device"):
        c.TFE_TensorHandleCopyToDevice(handle, context.pointer, MISSING)
    same(context.get(handle), VALUES)


def test_inputs_move_between_devices_only_if_the_policy_allows(device: str) -> None:
    lenient, strict = Context(device), Context(device, copies_inputs=False)
    same(lenient.get(lenient.run("Neg", lenient.put(VALUES, SECOND_CPU))), -VALUES)
    with fails("INVALID_ARGUMENT", "conflicting devices"):
        strict.run("Neg", strict.put(VALUES, SECOND_CPU))
